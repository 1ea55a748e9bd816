package dev.headroom.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.sql.Dialect;
import dev.headroom.sql.QueryText;
import java.util.List;

/** The text that an operator sees of a statement is one line, and shows nothing of a constant or a comment. */
final class QueryTextTarget implements Target {
    @Override
    public List<String> seeds() {
        return List.of(
                "SELECT a, \"B c\" FROM t WHERE d IN (1, -2.5e3, $1, 'x', E'\\'', $q$y$q$) AND e = ANY (ARRAY[1, 2]);",
                "INSERT INTO t (a, b) VALUES (1, 'x'), (2, NULL), (0x1F, U&'\\0041' UESCAPE '!') /* a /* b */ */ -- c",
                "ALTER ROLE ann PASSWORD 'pencil'; SET app.id TO abc; SAVEPOINT active_record_1; NOTIFY news, 'x'",
                "SELECT B'101', X'ff', 'a'\n'b', \303\251 FROM t WHERE f = true AND (g, h) IN ((1, 2), (3, 4))");
    }

    @Override
    public void check(byte[] input) {
        String sql = new String(input, ISO_8859_1);
        for (Dialect dialect : SqlTarget.DIALECTS) {
            assertThat(QueryText.endOfLastToken(input, input.length, dialect)).isBetween(0, input.length);
            QueryText shown = read(sql, dialect);
            assertThat(read("/* a */ " + sql, dialect)).isEqualTo(shown);
            assertThat(shown == null ? "" : shown.text()).doesNotContainPattern("\\p{Cc}");
        }
        for (String constant : SqlTarget.stringsOf(sql)) {
            assertThat(read("SELECT " + constant + " FROM t", Dialect.STANDARD))
                    .as(constant)
                    .isEqualTo(read("SELECT 1 FROM t", Dialect.STANDARD));
        }
    }

    private static QueryText read(String sql, Dialect dialect) {
        return QueryText.of(sql.getBytes(ISO_8859_1), sql.length(), dialect, UTF_8);
    }
}
