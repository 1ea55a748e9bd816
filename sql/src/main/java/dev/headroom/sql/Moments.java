package dev.headroom.sql;

import java.util.List;
import java.util.function.IntUnaryOperator;

/** The words that PostgreSQL reads, in a constant or a parameter, as a time that depends on when the transaction began. */
public final class Moments {
    private static final List<String> WORDS = List.of("now", "today", "tomorrow", "yesterday");

    private Moments() {}

    public static boolean areNamedIn(String text) {
        return areNamedIn(text::charAt, 0, text.length());
    }

    /** The text gives the character or byte at an index. */
    public static boolean areNamedIn(IntUnaryOperator text, int from, int to) {
        int wordStart = from;
        for (int i = from; i <= to; i++) {
            if (i == to || !isLetter(text.applyAsInt(i))) {
                if (i - wordStart >= WORDS.get(0).length() && isMoment(text, wordStart, i)) {
                    return true;
                }
                wordStart = i + 1;
            }
        }
        return false;
    }

    private static boolean isMoment(IntUnaryOperator text, int from, int to) {
        for (int w = 0; w < WORDS.size(); w++) {
            String word = WORDS.get(w);
            int same = 0;
            while (to - from == word.length()
                    && same < word.length()
                    && (text.applyAsInt(from + same) | 0x20) == word.charAt(same)) {
                same++;
            }
            if (same == word.length()) {
                return true;
            }
        }
        return false;
    }

    private static boolean isLetter(int b) {
        return (b | 0x20) >= 'a' && (b | 0x20) <= 'z';
    }
}
