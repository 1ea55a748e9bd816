package dev.headroom.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a statement's text says about running it on a replica. */
class ReplicaWordsTest {
    /** One for all cases, so that a result which was remembered for another text would show. */
    private static final Analyzer ANALYZER = new Analyzer();

    private static Analysis analyze(String sql) {
        byte[] bytes = sql.getBytes(UTF_8);
        return ANALYZER.analyze(bytes, bytes.length, Dialect.STANDARD);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /* headroom:stale=5s */     | 5000
            /*headroom:stale=250ms*/    | 250
            /* headroom:stale=2MIN */   | 120000
            /* headroom:stale=5m */     | 300000
            /* headroom:stale=1h */     | 3600000
            /* headroom:stale=0 */      | 0
            /* headroom:stale=5 */      | 0
            /* headroom:stale=1.5s */   | 0
            /* headroom:stale=-5s */    | 0
            /* headroom:stale=99999999s */ | 0
            /* not headroom:stale=5s */ | -1
            /* */                       | -1
            """)
    void aCommentSaysHowOldTheDataMayBe(String comment, long millis) {
        assertThat(analyze("SELECT n FROM item " + comment).staleMillis()).isEqualTo(millis);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            SELECT * FROM pg_catalog.pg_stat_activity   | true
            SELECT * FROM item JOIN "pg_locks" ON true  | true
            SELECT PG_IS_IN_RECOVERY()                  | true
            SELECT version()                            | true
            SELECT txid_current_snapshot()              | true
            SELECT current_setting('port')              | true
            SELECT current_setting('app.tenant')        | false
            SELECT current_setting('TimeZone')          | false
            SELECT i.version, i.pg_rating FROM item i   | false
            SELECT pg_catalog.count(*) FROM version     | false
            """)
    void whatAsksAboutTheServerNeedsThePrimary(String sql, boolean needs) {
        assertThat(analyze(sql).effects().has(Effect.NEEDS_PRIMARY)).isEqualTo(needs);
    }
}
