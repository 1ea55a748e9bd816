package dev.headroom.core.queries;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads tags from the comments before and after a statement, as sqlcommenter writes them ({@code action='export'}) and
 * as Rails does ({@code action:export}). Tags that it has seen lately cost no allocation. It belongs to one thread.
 *
 * <p>Free text must not pass for tags. So a comment counts only if it is nothing but pairs, and either has
 * sqlcommenter's exact form or holds a key that those libraries write.
 */
public final class TagReader {
    /** Lexes a statement, so that the end of a string is not taken for a comment. */
    public interface Tokens {
        /** Where the last token that is not a semicolon ends. */
        int endOfLast(byte[] sql, int length);
    }

    /** Reads a text where it is. */
    public interface Characters<T> {
        int at(T text, int index);
    }

    private static final int LONGEST_COMMENT = 4096;
    private static final int COMMENTS_AT_EACH_END = 4;
    private static final int MOST_TAGS = 16;
    private static final int LONGEST_KEY = 64;
    private static final int LONGEST_VALUE = 128;
    private static final int REMEMBERED = 512;

    private static final byte[][] WELL_KNOWN = words(
            "action application controller namespaced_controller job route framework db_driver app_name traceparent");

    /** These differ from one request to the next, and so group nothing. */
    private static final byte[][] PER_REQUEST =
            words("traceparent tracestate trace_id span_id request_id correlation_id job_id jid");

    private static final Pattern SECRET_KEY = Pattern.compile("(?i)passw|secret|token|api_?key");

    private final @Nullable Tags[] remembered = new Tags[REMEMBERED];

    private byte[] sql = {};
    private @Nullable List<String> found;
    private long hash;
    private int firstTrailing;

    private static byte[][] words(String text) {
        return Stream.of(text.split(" ", -1)).map(word -> word.getBytes(UTF_8)).toArray(byte[][]::new);
    }

    /** Whether a part of a text has a comment at either end, and so needs to be copied and read at all. */
    public static <T> boolean mayBeTagged(T text, int from, int to, Characters<T> characters) {
        int first = from;
        while (first < to && isBlank(characters.at(text, first))) {
            first++;
        }
        int last = to - 1;
        while (last > first && isTrailer(characters.at(text, last))) {
            last--;
        }
        return first < last && (characters.at(text, first) == '/' || characters.at(text, last) == '/');
    }

    public Tags read(byte[] text, int length, Tokens tokens) {
        scan(text, length, 0, null);
        if (hash == Hashes.SEED) {
            return Tags.NONE;
        }
        Tags known = remembered[slot()];
        if (known != null && known.hash() == hash) {
            return known;
        }
        List<String> pairs = new ArrayList<>();
        scan(text, length, firstTrailing < length ? tokens.endOfLast(text, length) : 0, pairs);
        Tags tags = pairs.isEmpty()
                ? Tags.NONE
                : new Tags(pairs.stream().distinct().limit(MOST_TAGS).toList(), hash);
        remembered[slot()] = tags;
        return tags;
    }

    private int slot() {
        return (int) (hash >>> 40) & (REMEMBERED - 1);
    }

    private void scan(byte[] text, int length, int endOfStatement, @Nullable List<String> pairs) {
        sql = text;
        found = pairs;
        hash = Hashes.SEED;
        scanTrailing(Math.max(scanLeading(length), endOfStatement), length);
        sql = PER_REQUEST[0];
    }

    /** Returns where the leading comments end. */
    private int scanLeading(int length) {
        int at = 0;
        for (int i = 0; i < COMMENTS_AT_EACH_END; i++) {
            at = skipBlanks(at, length);
            if (at + 4 > length || sql[at] != '/' || sql[at + 1] != '*') {
                break;
            }
            int limit = Math.min(length, at + LONGEST_COMMENT) - 1;
            int close = at + 2;
            while (close < limit && (sql[close] != '*' || sql[close + 1] != '/')) {
                close++;
            }
            if (close == limit) {
                break;
            }
            scanComment(at + 2, close);
            at = close + 2;
        }
        return at;
    }

    private void scanTrailing(int from, int length) {
        int end = length;
        firstTrailing = length;
        for (int i = 0; i < COMMENTS_AT_EACH_END; i++) {
            while (end > from && isTrailer(sql[end - 1])) {
                end--;
            }
            if (end - 4 < from || sql[end - 1] != '/' || sql[end - 2] != '*') {
                return;
            }
            int limit = Math.max(from, end - LONGEST_COMMENT);
            int open = end - 4;
            while (open >= limit && (sql[open] != '/' || sql[open + 1] != '*')) {
                open--;
            }
            if (open < limit) {
                return;
            }
            scanComment(open + 2, end - 2);
            end = open;
            firstTrailing = open;
        }
    }

    /** Takes back what it has found if the comment turns out to be something else. */
    private void scanComment(int from, int to) {
        long hashBefore = hash;
        int countBefore = found == null ? 0 : found.size();
        if (!scanPairs(from, to)) {
            hash = hashBefore;
            if (found != null) {
                found.subList(countBefore, found.size()).clear();
            }
        }
    }

    private boolean scanPairs(int from, int to) {
        int end = to;
        while (end > from && isBlank(sql[end - 1])) {
            end--;
        }
        boolean exact = end == to;
        boolean wellKnown = false;
        for (int at = from; at < end; ) {
            int key = skipBlanks(at, end);
            int separator = endOfKey(key, end);
            if (separator == key || separator == end || separator - key > LONGEST_KEY) {
                return false;
            }
            boolean quoted = sql[separator] == '=' && separator + 1 < end && sql[separator + 1] == '\'';
            if (!quoted && sql[separator] != ':') {
                return false;
            }
            int value = separator + (quoted ? 2 : 1);
            int valueEnd = endOfValue(value, end, quoted ? '\'' : ',');
            int next = quoted ? valueEnd + 1 : valueEnd;
            if (next > end || (next < end && sql[next] != ',')) {
                return false;
            }
            exact &= quoted && key == at;
            wellKnown = wellKnown || isAmong(WELL_KNOWN, key, separator);
            // With a blank in it, an unquoted value may well be a sentence.
            if (!isAmong(PER_REQUEST, key, separator) && (quoted || !hasBlank(value, valueEnd))) {
                take(key, separator, value, valueEnd, quoted);
            }
            at = next + 1;
        }
        return exact || wellKnown;
    }

    private int endOfKey(int from, int limit) {
        int at = from;
        while (at < limit && isKeyCharacter(sql[at])) {
            at++;
        }
        return at;
    }

    private int endOfValue(int from, int limit, char terminator) {
        int at = from;
        while (at < limit && sql[at] != terminator) {
            at += sql[at] == '\\' ? 2 : 1;
        }
        return Math.min(at, limit);
    }

    private void take(int key, int keyEnd, int value, int valueEnd, boolean encoded) {
        hash = Hashes.mix(hash, sql, key, valueEnd);
        if (found == null) {
            return;
        }
        String name = new String(sql, key, keyEnd - key, UTF_8);
        String written = new String(sql, value, valueEnd - value, UTF_8);
        if (!SECRET_KEY.matcher(name).find()) {
            found.add(name + "=" + shorten(encoded ? decode(written) : written));
        }
    }

    /** For Python's drivers sqlcommenter doubles each percent sign, and not all of them undo that. */
    private static String decode(String value) {
        try {
            return URLDecoder.decode(
                    value.replace("\\'", "'").replace("%%", "%").replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException notEncoded) {
            return value;
        }
    }

    private static String shorten(String value) {
        StringBuilder shown = new StringBuilder();
        value.codePoints()
                .limit(LONGEST_VALUE)
                .forEach(c -> shown.appendCodePoint(Character.isISOControl(c) ? '?' : c));
        return shown.toString();
    }

    private boolean isAmong(byte[][] words, int from, int to) {
        for (byte[] word : words) {
            if (word.length == to - from
                    && word[0] == sql[from]
                    && Arrays.equals(word, 0, word.length, sql, from, to)) {
                return true;
            }
        }
        return false;
    }

    private boolean hasBlank(int from, int to) {
        for (int i = from; i < to; i++) {
            if (isBlank(sql[i])) {
                return true;
            }
        }
        return false;
    }

    private int skipBlanks(int from, int limit) {
        int at = from;
        while (at < limit && isBlank(sql[at])) {
            at++;
        }
        return at;
    }

    private static boolean isTrailer(int c) {
        return isBlank(c) || c == ';';
    }

    private static boolean isBlank(int c) {
        return c >= 0 && c <= ' ';
    }

    private static boolean isKeyCharacter(byte c) {
        return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || (c >= '0' && c <= '9') || c == '_' || c == '.' || c == '-';
    }
}
