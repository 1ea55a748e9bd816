package dev.headroom.sql;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.Timeout.ThreadMode;

/** The analysis runs on an event loop, on whatever a client sends. */
class AnyTextTest {
    private static final List<Dialect> DIALECTS =
            List.of(Dialect.STANDARD, Dialect.of("off", "UTF8"), Dialect.of("on", "SJIS"));
    private static final List<String> PIECES = new ArrayList<>(List.of(
            "'",
            "''",
            "'a'",
            "'SET a = 1'",
            "E'",
            "\\",
            "\"",
            "U&\"",
            "$$",
            "$a$",
            "$1",
            "$99999999999",
            "/*",
            "*/",
            "--",
            "\n",
            ";",
            ";",
            "(",
            ")",
            ",",
            ".",
            ":",
            "=",
            ":=",
            "||",
            "1",
            "x",
            "x",
            "\u0095",
            "set_config(",
            "ts_stat("));

    static {
        for (Keyword keyword : Keyword.values()) {
            PIECES.add(keyword.name());
        }
    }

    @Test
    void isAnalysedAlikeWhateverCameBefore() {
        Random random = new Random(1);
        Analyzer seasoned = new Analyzer();
        for (int i = 0; i < 20_000; i++) {
            String sql = (i % 2 == 0 ? "" : "DO $body$") + soup(random, 1 + random.nextInt(9));
            byte[] bytes = sql.getBytes(ISO_8859_1);
            Dialect dialect = DIALECTS.get(random.nextInt(DIALECTS.size()));
            Analysis fresh = new Analyzer().analyze(bytes, bytes.length, dialect);
            assertThat(summary(seasoned.analyze(bytes, bytes.length, dialect)))
                    .as(sql)
                    .isEqualTo(summary(fresh));
        }
    }

    @Test
    void aCommaAfterAConstantIsPartOfTheShape() {
        Analyzer analyzer = new Analyzer();
        byte[] without = "SELECT FROM a JOIN b ON n = 1 c".getBytes(ISO_8859_1);
        byte[] with = "SELECT FROM a JOIN b ON n = 1, c".getBytes(ISO_8859_1);

        analyzer.analyze(without, without.length, Dialect.STANDARD);

        assertThat(analyzer.analyze(with, with.length, Dialect.STANDARD).objectNames())
                .contains(Analyzer.hashOfName("c"));
    }

    /** A parameter or a string may be of a domain, whose check can run any function. */
    @Test
    void noRunOfConstantsTakesOnTheAnalysisOfAnother() {
        Analyzer seasoned = new Analyzer();
        List<String> pieces = List.of("", " 1", " 'a'", " $1", ",");
        for (String verb : List.of("SELECT", "")) {
            for (int n = 0; n < 625; n++) {
                String text =
                        verb + pieces.get(n / 125) + pieces.get(n / 25 % 5) + pieces.get(n / 5 % 5) + pieces.get(n % 5);
                byte[] sql = text.getBytes(ISO_8859_1);

                assertThat(seasoned.analyze(sql, sql.length, Dialect.STANDARD).references())
                        .as(text)
                        .isEqualTo(new Analyzer()
                                .analyze(sql, sql.length, Dialect.STANDARD)
                                .references());
            }
        }
    }

    /** With a doubled quote, the 63 bytes that PostgreSQL keeps of a name take more than 63 in the text. */
    @Test
    void theEndOfALongNameIsPartOfTheShape() {
        Analyzer analyzer = new Analyzer();
        for (String end : List.of("a", "b")) {
            String name = "x".repeat(61) + '"' + end;
            byte[] sql = ("TABLE " + Sql.identifier(name)).getBytes(ISO_8859_1);

            assertThat(analyzer.analyze(sql, sql.length, Dialect.STANDARD).references())
                    .map(Reference::name)
                    .contains(name);
        }
    }

    /** Work that grew with the square of these texts would take minutes for each. */
    @Test
    @Timeout(value = 60, threadMode = ThreadMode.SEPARATE_THREAD)
    void takesWorkInProportionToItsLength() {
        Random random = new Random(2);
        List<String> units = new ArrayList<>(List.of(
                "THEN COPY ",
                "THEN DECLARE ",
                "THEN CREATE ",
                "UPDATE pg_settings ",
                "set_config(",
                "EXECUTE x ",
                "/*",
                "'a'\n",
                "$a",
                "x := x || 'a' ",
                "FUNCTION a."));
        while (units.size() < 25) {
            units.add(soup(random, 3));
        }
        for (String unit : units) {
            for (String start : List.of("CREATE ", "DO $body$ ")) {
                byte[] sql = (start + unit.repeat(500_000 / unit.length()) + "$body$").getBytes(ISO_8859_1);
                assertThatCode(() -> new Analyzer().analyze(sql, sql.length, Dialect.STANDARD))
                        .as(unit)
                        .doesNotThrowAnyException();
            }
        }
    }

    private static String soup(Random random, int pieces) {
        StringBuilder sql = new StringBuilder();
        for (int i = 0; i < pieces; i++) {
            // Half of the pieces are punctuation.
            sql.append(PIECES.get(random.nextInt(random.nextBoolean() ? 32 : PIECES.size())));
            sql.append(random.nextInt(5) == 0 ? "" : " ");
        }
        return sql.toString();
    }

    private static List<Object> summary(Analysis analysis) {
        Effects effects = analysis.effects();
        return List.of(
                analysis.access(),
                analysis.control(),
                analysis.commands(),
                effects.settings(),
                List.of(Effect.values()).stream().filter(effects::has).toList());
    }
}
