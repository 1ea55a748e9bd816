package dev.headroom.core.queries;

import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The words of statements that a server has run without an error. Only a server can tell that {@code alice} in
 * {@code WHERE name = alice} is a value that lacks its quotes, so no other word of a client's text may be shown.
 *
 * <p>It keeps hashes in a table of a fixed size, which threads read and write without a lock. A word that is overwritten or
 * not yet visible is only hidden.
 */
public final class AcceptedWords {
    private static final int CAPACITY = 1 << 15;

    private static final Pattern WORD = Pattern.compile("\"[^\"]*+\"|[\\w$\\P{ASCII}]++");

    /** What is left of a value such as an address once its words are hidden. */
    private static final Pattern HIDDEN_RUN = Pattern.compile("\\?[^\\s(),\\[\\]=<>]*\\?");

    /** So that the first statements after a start can be read too. */
    private static final Set<String> COMMON = Set.of(String.join(
                    " ",
                    "add all alter analyze and any array as asc avg begin between by call case cast coalesce column",
                    "commit concurrently conflict copy count create cross declare default delete desc distinct do",
                    "drop else end except execute exists explain false fetch filter for from full function",
                    "generate_series grant group having ilike in index inner insert intersect into is join lateral",
                    "left like limit lock locked lower materialized max merge min not nothing now nowait null offset",
                    "on or order outer over partition password pg_advisory_lock pg_advisory_xact_lock pg_sleep",
                    "recursive refresh returning right role rollback select set share skip sum table then to true",
                    "truncate union update upper user using vacuum values view when where with")
            .split(" ", -1));

    private final int[] hashes = new int[CAPACITY];

    /** A client's statement, whose words are hidden until the server accepts them. */
    public Query query(long id, String text) {
        return new Query(id, text, this);
    }

    void addAll(String text) {
        for (Matcher words = WORD.matcher(text); words.find(); ) {
            long hash = Hashes.mix(Hashes.SEED, plain(words.group()));
            hashes[indexOf(hash)] = checkOf(hash);
        }
    }

    /** The text with a question mark for each word that has not been accepted. */
    String hideOthers(String text) {
        String hidden = WORD.matcher(text).replaceAll(word -> has(plain(word.group())) ? "$0" : "?");
        return HIDDEN_RUN.matcher(hidden).replaceAll("?");
    }

    private boolean has(String word) {
        long hash = Hashes.mix(Hashes.SEED, word);
        return hashes[indexOf(hash)] == checkOf(hash) || COMMON.contains(word);
    }

    private static String plain(String word) {
        return word.replace("\"", "").toLowerCase(Locale.ROOT);
    }

    private static int indexOf(long hash) {
        return (int) hash & (CAPACITY - 1);
    }

    private static int checkOf(long hash) {
        return (int) (hash >>> Integer.SIZE) | 1;
    }
}
