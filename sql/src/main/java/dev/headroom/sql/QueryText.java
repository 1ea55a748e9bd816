package dev.headroom.sql;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.charset.Charset;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A statement as it may be shown to an operator: with no comment, with a question mark for each constant and parameter,
 * and with a list of like items as one item.
 *
 * @param id depends only on the words and symbols that are left, and not on letter case, blanks or the process
 * @param text with its middle left out if it is long
 */
public record QueryText(long id, String text) {
    private static final int LONGEST = 1500;
    private static final int KEPT_AT_THE_END = 600;

    /**
     * Null if the text is plainly not SQL, since its constants cannot then be told from its names.
     *
     * @param charset that of its names
     */
    public static @Nullable QueryText of(byte[] sql, int length, Dialect dialect, Charset charset) {
        List<Normalizer.Word> words = new Normalizer(new Lexer().over(sql, length, dialect)).read();
        if (words == null) {
            return null;
        }
        long id = 0xCBF29CE484222325L;
        StringBuilder raw = new StringBuilder();
        for (Normalizer.Word word : words) {
            // FNV-1a. Operators write ids into their configuration, so this must never change.
            for (int i = 0; i <= word.folded().length(); i++) {
                id = (id ^ (i < word.folded().length() ? word.folded().charAt(i) : 0)) * 0x100000001B3L;
            }
            raw.append(word.afterBlank() && !raw.isEmpty() ? " " : "").append(word.written());
        }
        return new QueryText(id, shorten(new String(raw.toString().getBytes(ISO_8859_1), charset)));
    }

    /** What tells an ORM's statements apart often comes after a long list of columns. */
    private static String shorten(String text) {
        char[] shown = (text.length() <= LONGEST
                        ? text
                        : text.substring(0, LONGEST - KEPT_AT_THE_END) + " ... "
                                + text.substring(text.length() - KEPT_AT_THE_END))
                .toCharArray();
        for (int i = 0; i < shown.length; i++) {
            shown[i] = Character.isISOControl(shown[i]) ? ' ' : shown[i];
        }
        return new String(shown);
    }

    /** Where the last token that is not a semicolon ends. All that follows is blanks, comments and semicolons. */
    public static int endOfLastToken(byte[] sql, int length, Dialect dialect) {
        int end = 0;
        for (Lexer lexer = new Lexer().over(sql, length, dialect); lexer.token() != Lexer.Token.END; ) {
            boolean counts = !lexer.is(';');
            lexer.next();
            end = counts ? lexer.previousEnd() : end;
        }
        return end;
    }
}
