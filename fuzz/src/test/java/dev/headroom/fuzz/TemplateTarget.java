package dev.headroom.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.sql.Analysis;
import dev.headroom.sql.Analyzer;
import dev.headroom.sql.Dialect;
import dev.headroom.sql.Template;
import java.util.Arrays;
import java.util.List;

/** A template fits the text that it was made of, whatever its strings hold, and uses the names that the text does. */
final class TemplateTarget implements Target {
    private static final int INT4 = 23;
    private static final int TEXT = 25;
    private static final List<int[]> DECLARED = List.of(new int[0], new int[] {INT4, TEXT});

    @Override
    public List<String> seeds() {
        return List.of(
                "SELECT a, count(*) FROM shop.items i WHERE i.id = 7 AND kind IN ('x', 'it''s') GROUP BY a LIMIT 10",
                "/*action='show'*/ SELECT \"u\".* FROM \"users\" \"u\" JOIN teams t ON t.id = u.team WHERE \"u\".\"id\" = $1",
                "UPDATE accounts SET balance = balance + -5, note = 'paid'::text WHERE id = 3000000000 RETURNING balance",
                "DELETE FROM sessions WHERE token = $2 AND owner = $1;",
                "INSERT INTO history (tid, amount, at, done) VALUES (1, 2.50, now(), true) RETURNING tid -- end");
    }

    @Override
    public void check(byte[] input) {
        String sql = new String(input, ISO_8859_1);
        for (int[] types : DECLARED) {
            Template template = Template.of(input, input.length, types);
            if (template == null) {
                continue;
            }
            int[] spans = new int[2 * Template.MAX_VALUES];
            assertThat(template.matches(input, input.length, types, spans)).isTrue();
            assertThat(meaning(template.text())).isEqualTo(meaning(sql));

            StringBuilder refilled = new StringBuilder(sql);
            for (int hole = template.holes() - 1; hole >= 0; hole--) {
                if (template.isString(hole)) {
                    refilled.replace(spans[2 * hole], spans[2 * hole + 1], "' ''; -- */ $1 \\'");
                }
            }
            byte[] other = refilled.toString().getBytes(ISO_8859_1);
            assertThat(template.matches(other, other.length, types, spans)).isTrue();
            assertThat(Template.of(other, other.length, types)).isEqualTo(template);
        }
    }

    private static List<Object> meaning(String sql) {
        Analysis analysis = SqlTarget.analyze(new Analyzer(), sql, Dialect.STANDARD);
        return List.of(
                analysis.access(),
                analysis.control(),
                analysis.commands(),
                Arrays.stream(analysis.objectNames()).sorted().boxed().toList());
    }
}
