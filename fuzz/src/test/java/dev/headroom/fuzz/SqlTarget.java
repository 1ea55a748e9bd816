package dev.headroom.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.sql.Analysis;
import dev.headroom.sql.Analyzer;
import dev.headroom.sql.Command;
import dev.headroom.sql.Dialect;
import dev.headroom.sql.Effect;
import dev.headroom.sql.Sql;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** An analysis depends neither on what was analysed before nor on comments, and nothing escapes from quotes. */
final class SqlTarget implements Target {
    static final List<Dialect> DIALECTS =
            List.of(Dialect.STANDARD, Dialect.of("off", "UTF8"), Dialect.of("on", "SJIS"), Dialect.of("off", "GBK"));

    private final Analyzer seasoned = new Analyzer();

    @Override
    public List<String> seeds() {
        return List.of(
                "/* headroom:read */ SELECT a, (b).f FROM s.t JOIN \"U\" USING (c) WHERE d IN (1, $2, 'x', E'\\'') FOR UPDATE",
                "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET TRANSACTION READ ONLY; ROLLBACK TO a; COMMIT",
                "SET LOCAL a.b TO 1; SET SESSION AUTHORIZATION DEFAULT; SET TIME ZONE LOCAL; RESET ALL; SET NAMES 'x'",
                "SELECT set_config('a.b'::text, NULL, 'on'), set_config($1, $2, false), pg_advisory_lock(1), nextval('s')",
                "PREPARE p (int) AS SELECT $1; EXPLAIN (ANALYZE) EXECUTE p (1); DEALLOCATE PREPARE p; DISCARD ALL",
                "DO $a$ DECLARE q text := 'SET x = '; BEGIN q := q || '1'; EXECUTE q; EXECUTE format('LISTEN %I', 1); END $a$",
                "CREATE OR REPLACE FUNCTION f() RETURNS int AS 'RESET role' LANGUAGE sql; CREATE TEMP TABLE t AS EXECUTE p",
                "COPY t FROM STDIN; DECLARE c CURSOR WITH HOLD FOR TABLE t; DROP DATABASE IF EXISTS d; LOAD 'x'",
                "UPDATE pg_catalog.pg_settings SET setting = '1' WHERE name = 'work_mem' -- \225\\\n; SELECT U&\"a\", 'a'\n'b'");
    }

    @Override
    public void check(byte[] input) {
        String sql = new String(input, ISO_8859_1);
        for (Dialect dialect : DIALECTS) {
            Analysis fresh = analyze(new Analyzer(), sql, dialect);
            assertThat(meaning(analyze(seasoned, "/* a /* b */ */ -- c\n" + sql, dialect)))
                    .isEqualTo(meaning(fresh));
            for (Command command : fresh.commands()) {
                if (command instanceof Command.Reset reset) {
                    assertThat(reset.end()).isBetween(1, sql.length());
                } else if (command instanceof Command.Prepare prepare) {
                    assertThat(sql).contains(prepare.sql());
                }
            }
        }
        Analyzer.analyzeBody(sql);
        List<String> hidden = new ArrayList<>(stringsOf(sql));
        hidden.add("1 AS " + Sql.identifier("x" + sql));
        hidden.add("1 --" + sql.replaceAll("[\r\n]", "") + "\n");
        for (String quoted : hidden) {
            Analysis analysis = analyze(seasoned, "SELECT " + quoted + "; SET after.it = 1", Dialect.STANDARD);
            assertThat(effects(analysis)).as(quoted).containsExactly("after.it");
        }
    }

    /** A text as a constant, in each kind of quotes. */
    static List<String> stringsOf(String text) {
        return List.of(
                "'" + text.replace("'", "''") + "'",
                Sql.literal(text),
                "$q$" + text.replace("$q", "").replace("$", "$ ") + "$q$");
    }

    static Analysis analyze(Analyzer analyzer, String sql, Dialect dialect) {
        return analyzer.analyze(sql.getBytes(ISO_8859_1), sql.length(), dialect);
    }

    private static List<Object> meaning(Analysis analysis) {
        return List.of(
                analysis.access(),
                analysis.hint(),
                analysis.control(),
                analysis.query(),
                analysis.leavesTransactionOpen(),
                analysis.commands().size(),
                analysis.boundSettings(),
                analysis.references(),
                Arrays.stream(analysis.objectNames()).sorted().boxed().toList(),
                effects(analysis));
    }

    private static List<String> effects(Analysis analysis) {
        return Stream.concat(
                        Stream.of(Effect.values())
                                .filter(analysis.effects()::has)
                                .map(Effect::name),
                        analysis.effects().settings().stream())
                .toList();
    }
}
