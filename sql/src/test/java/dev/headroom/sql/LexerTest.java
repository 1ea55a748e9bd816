package dev.headroom.sql;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.sql.Lexer.Token;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class LexerTest {
    private static final Dialect ESCAPING = Dialect.of("off", "UTF8");
    private static final Dialect SHIFT_JIS = Dialect.of("on", "SJIS");

    @Test
    void commentsNestAndEndAtEitherLineBreak() {
        assertThat(texts("a/* b /* c */ d */e--f\rg--h\ni /*/ j")).containsExactly("a", "e", "g", "i");
    }

    @Test
    void aDoubledQuoteDoesNotClose() {
        assertThat(texts("'a'';'b\"c\"\";\"d")).containsExactly("'a'';'", "b", "\"c\"\";\"", "d");
    }

    @Test
    void backslashesEscapeOnlyWhereTheDialectOrThePrefixSaysSo() {
        assertThat(texts("'\\';E'\\';'")).containsExactly("'\\'", ";", "E'\\';'");
        assertThat(texts("'\\';' U&'\\' x'\\' N'\\''", ESCAPING))
                .containsExactly("'\\';'", "U&'\\'", "x'\\'", "N'\\''");
        assertThat(texts("some'\\';")).containsExactly("some", "'\\'", ";");
    }

    @Test
    void aStringGoesOnAfterALineBreakByItsOwnRules() {
        assertThat(texts("E'a' -- note\n '\\';' 'b'")).containsExactly("E'a' -- note\n '\\';'", "'b'");
    }

    @Test
    void dollarsAreQuotesParametersOrLetters() {
        assertThat(texts("$a$ $$ $A$ $a$$1 b$c$ $$;$$ $"))
                .containsExactly("$a$ $$ $A$ $a$", "$1", "b$c$", "$$;$$", "$");
    }

    @Test
    void aNumberIsOneTokenInEverySpelling() {
        List<String> numbers = List.of("1_000.0_1", "0x1F_e", "0o17", "0B_10", "1e5", "1.E-5", "2e+1_0");
        assertThat(texts(String.join(" ", numbers))).isEqualTo(numbers);
        // Before version 15 a word may follow at once.
        assertThat(texts("1else 0or 0x1e-2 1e'a'"))
                .containsExactly("1", "else", "0", "or", "0x1e", "-", "2", "1", "e'a'");
    }

    @Test
    void theSecondByteOfACharacterIsNoBackslash() {
        assertThat(texts("E'\u0095\\';", SHIFT_JIS)).containsExactly("E'\u0095\\'", ";");
        assertThat(texts("E'\u00b1\\';", SHIFT_JIS)).containsExactly("E'\u00b1\\';");
        assertThat(texts("E'\u00b1\\';", Dialect.of("on", "GBK"))).containsExactly("E'\u00b1\\'", ";");
    }

    @Test
    void whatIsNeverClosedRunsToTheEnd() {
        for (String open : List.of("'a;", "E'\\", "\"a;", "$x$;$x", "U&\";")) {
            assertThat(texts(open)).containsExactly(open);
        }
    }

    @Test
    void namesAreFoldedUnquotedAndCutAsPostgresDoes() {
        assertThat(over("Mixed\u00c9").name()).isEqualTo("mixed\u00c9");
        assertThat(over("\"A \"\"b\"").name()).isEqualTo("A \"b");
        assertThat(over("n".repeat(70)).name()).hasSize(63);
        assertThat(over("ABC").hash())
                .isEqualTo(over("\"abc\"").hash())
                .isNotEqualTo(over("\"ABC\"").hash());
        assertThat(over("caf\u00e9").hash()).isEqualTo(over("caf\u00c3\u00a9").hash());
        assertThat(over("\"set\"").keyword()).isEqualTo(Keyword.NONE);
    }

    @Test
    void valuesAreGivenOnlyWhenTheyAreCertain() {
        assertThat(over("'it''s \\n'").value()).isEqualTo("it's \\n");
        assertThat(over("e'it\\'s\\n'").value()).isEqualTo("it's\n");
        assertThat(over("$q$'$$$q$").value()).isEqualTo("'$$");
        for (String unsure : List.of("E'\\x41'", "U&'a'", "'a'\n'b'", "'open")) {
            assertThat(over(unsure).value()).as(unsure).isNull();
        }
    }

    private static Lexer over(String raw) {
        return new Lexer().over(raw.getBytes(ISO_8859_1), raw.length(), Dialect.STANDARD);
    }

    private static List<String> texts(String raw) {
        return texts(raw, Dialect.STANDARD);
    }

    private static List<String> texts(String raw, Dialect dialect) {
        List<String> texts = new ArrayList<>();
        Lexer lexer = new Lexer().over(raw.getBytes(ISO_8859_1), raw.length(), dialect);
        for (; lexer.token() != Token.END; lexer.next()) {
            texts.add(lexer.text());
        }
        return texts;
    }
}
