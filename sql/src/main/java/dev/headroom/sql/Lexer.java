package dev.headroom.sql;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Splits SQL into tokens where PostgreSQL's scanner does, in one pass and without allocating. Text that PostgreSQL
 * would reject still yields tokens: such a statement never runs, so what is made of it does not matter.
 *
 * <p>Names are known by a hash. It is seeded per process, so that nobody can write two names that collide, and it
 * treats all characters outside ASCII alike, so that a name hashes the same in every encoding.
 */
final class Lexer {
    enum Token {
        WORD,
        QUOTED_NAME,
        /** {@code U&"..."}, whose escapes are not worked out. */
        UNICODE_NAME,
        STRING,
        NUMBER,
        PARAMETER,
        SYMBOL,
        END
    }

    private static final long SEED = ThreadLocalRandom.current().nextLong();
    private static final byte[] READ_HINT = "headroom:read".getBytes(ISO_8859_1);
    private static final byte[] WRITE_HINT = "headroom:write".getBytes(ISO_8859_1);

    private byte[] sql = {};
    private int limit;
    private Dialect dialect = Dialect.STANDARD;
    private int at;

    private Token token = Token.END;
    private int start;
    private int previousEnd;
    private long hash;
    private boolean escapes;
    private boolean cutOff;
    private Hint hint = Hint.NONE;
    private long staleMillis;
    private long leftOutHash;

    /** The hash of an unquoted name. */
    static long hashOfWord(String raw) {
        return new Lexer()
                .over(raw.getBytes(ISO_8859_1), raw.length(), Dialect.STANDARD)
                .hash();
    }

    static long mix(long hash, long value) {
        long mixed = (hash ^ value) * 0x9E3779B97F4A7C15L;
        return mixed ^ (mixed >>> 29);
    }

    /** Starts on the first token of a text. */
    Lexer over(byte[] text, int length, Dialect textDialect) {
        sql = text;
        limit = length;
        dialect = textDialect;
        hint = Hint.NONE;
        staleMillis = StaleComment.NONE;
        leftOutHash = 0;
        cutOff = false;
        at = 0;
        next();
        return this;
    }

    /** A second lexer on the current token, to look ahead with. */
    Lexer fork() {
        Lexer fork = new Lexer();
        fork.sql = sql;
        fork.limit = limit;
        fork.dialect = dialect;
        fork.at = start;
        fork.next();
        return fork;
    }

    /** A second lexer on the first token. */
    Lexer restart() {
        return new Lexer().over(sql, limit, dialect);
    }

    Token token() {
        return token;
    }

    Dialect dialect() {
        return dialect;
    }

    int length() {
        return limit;
    }

    int start() {
        return start;
    }

    /** Where the token before this one ended. */
    int previousEnd() {
        return previousEnd;
    }

    /** A name's hash, or a symbol's character. */
    long hash() {
        return hash;
    }

    /** The last lane hint in the comments passed so far. */
    Hint hint() {
        return hint;
    }

    /** Of what the hashes of the names passed so far leave out: characters outside ASCII, and the ends of long names. */
    long leftOutHash() {
        return leftOutHash;
    }

    /** What the last {@link StaleComment} so far says. */
    long staleMillis() {
        return staleMillis;
    }

    /** Whether the text has ended inside a string, a quoted name or a block comment. */
    boolean isCutOff() {
        return cutOff;
    }

    Keyword keyword() {
        return token == Token.WORD ? Keyword.of(hash) : Keyword.NONE;
    }

    boolean isName() {
        return token == Token.WORD || token == Token.QUOTED_NAME;
    }

    boolean is(char symbol) {
        return token == Token.SYMBOL && hash == symbol;
    }

    boolean endsStatement() {
        return token == Token.END || is(';');
    }

    boolean accept(char symbol) {
        return skipIf(is(symbol));
    }

    boolean accept(Keyword keyword) {
        return skipIf(keyword() == keyword);
    }

    private boolean skipIf(boolean found) {
        if (found) {
            next();
        }
        return found;
    }

    String text(int from, int to) {
        return new String(sql, from, to - from, ISO_8859_1);
    }

    String text() {
        return text(start, at);
    }

    /** The current name as PostgreSQL stores it, raw. */
    String name() {
        String name = token == Token.WORD ? Sql.fold(text()) : unquote('"', start);
        return name.substring(0, Math.min(name.length(), Sql.MAX_NAME));
    }

    /** A name that has been passed, raw, and not cut to the length that PostgreSQL keeps. */
    String wholeName(int from, int to) {
        if (sql[from] == '"') {
            return text(from + 1, Math.max(from + 1, to - 1)).replace("\"\"", "\"");
        }
        char[] name = text(from, to).toCharArray();
        for (int i = 0; i < name.length; i += width(sql[from + i])) {
            name[i] = name[i] < 0x80 ? Character.toLowerCase(name[i]) : name[i];
        }
        return new String(name);
    }

    /** The current string's raw value, or null if that takes more than undoing quotes and the plainest escapes. */
    @Nullable
    String value() {
        if (sql[start] == '$') {
            int tag = text().indexOf('$', 1) + 1;
            return text(start + tag, Math.max(start + tag, at - tag));
        }
        int open = (sql[start] | 0x20) == 'e' ? start + 1 : start;
        if (sql[open] != '\'' || closingQuote(open + 1, '\'', escapes) + 1 != at) {
            return null;
        }
        if (!escapes) {
            return unquote('\'', open);
        }
        StringBuilder value = new StringBuilder();
        for (int i = open + 1; i < at - 1; i++) {
            int c = sql[i] & 0xff;
            if (c == '\\' || c == '\'') {
                int known = "'\\nrt".indexOf(sql[++i]);
                if (known < 0) {
                    return null;
                }
                c = "'\\\n\r\t".charAt(known);
            }
            value.append((char) c);
        }
        return value.toString();
    }

    private String unquote(char quote, int open) {
        String mark = String.valueOf(quote);
        return text(open + 1, Math.max(open + 1, at - 1)).replace(mark + mark, mark);
    }

    void next() {
        previousEnd = at;
        skipBlanks();
        start = at;
        if (at >= limit) {
            token = Token.END;
            return;
        }
        byte c = sql[at];
        if (startsWord(c)) {
            wordOrPrefixedString(c);
        } else if (isDigit(c)) {
            number();
        } else if (c == '\'') {
            string(at, dialect.backslashEscapes());
        } else if (c == '"') {
            quotedName(at, Token.QUOTED_NAME);
        } else if (c == '$' && isDigit(peek(at + 1))) {
            parameter();
        } else if (c != '$' || !dollarString()) {
            token = Token.SYMBOL;
            hash = c;
            at++;
        }
    }

    private void wordOrPrefixedString(byte first) {
        int letter = first | 0x20;
        byte second = peek(at + 1);
        if (second == '\'' && (letter == 'e' || letter == 'b' || letter == 'x' || letter == 'n')) {
            string(at + 1, letter == 'e' || (letter == 'n' && dialect.backslashEscapes()));
        } else if (second == '&' && letter == 'u' && peek(at + 2) == '\'') {
            string(at + 2, false);
        } else if (second == '&' && letter == 'u' && peek(at + 2) == '"') {
            quotedName(at + 2, Token.UNICODE_NAME);
        } else {
            int end = at;
            while (end < limit && (startsWord(sql[end]) || isDigit(sql[end]) || sql[end] == '$')) {
                end += width(sql[end]);
            }
            token = Token.WORD;
            at = Math.min(end, limit);
            hash = hashName(start, at, true);
        }
    }

    private void quotedName(int open, Token kind) {
        int close = closingQuote(open + 1, '"', false);
        token = kind;
        hash = hashName(open + 1, close, false);
        at = Math.min(close + 1, limit);
    }

    private long hashName(int from, int to, boolean fold) {
        long result = SEED;
        boolean foreign = false;
        for (int i = from, end = Math.min(to, from + Sql.MAX_NAME); i < end; i += width(sql[i])) {
            byte c = sql[i];
            if (c >= 0) {
                result = mix(result, fold && c >= 'A' && c <= 'Z' ? c | 0x20 : c);
            } else {
                result = foreign ? result : mix(result, 0x80);
                leftOutHash = mix(leftOutHash, c);
            }
            foreign = c < 0;
        }
        for (int i = from + Sql.MAX_NAME; i < to; i++) {
            leftOutHash = mix(leftOutHash, result ^ sql[i]);
        }
        return result;
    }

    private void number() {
        token = Token.NUMBER;
        int letter = sql[at] == '0' ? peek(at + 1) | 0x20 : 0;
        int radix = letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 0;
        if (radix > 0 && digitsEnd(at + 2, radix) > at + 2) {
            at = digitsEnd(at + 2, radix);
            return;
        }
        at = digitsEnd(at, 10);
        at = peek(at) == '.' ? digitsEnd(at + 1, 10) : at;
        int exponent = peek(at + 1) == '-' || peek(at + 1) == '+' ? at + 2 : at + 1;
        if ((peek(at) | 0x20) == 'e' && isDigit(peek(exponent))) {
            at = digitsEnd(exponent, 10);
        }
    }

    /** An underscore may come before any digit. */
    private int digitsEnd(int from, int radix) {
        int i = from;
        while (isDigit(peek(i), radix) || (peek(i) == '_' && isDigit(peek(i + 1), radix))) {
            i++;
        }
        return i;
    }

    private void parameter() {
        token = Token.PARAMETER;
        do {
            at++;
        } while (isDigit(peek(at)));
    }

    private void string(int open, boolean backslashEscapes) {
        token = Token.STRING;
        escapes = backslashEscapes;
        for (int quote = open; quote >= 0; quote = continuation()) {
            at = Math.min(closingQuote(quote + 1, '\'', backslashEscapes) + 1, limit);
        }
    }

    /** Two strings with a line break between them are one, and the second is read by the first one's rules. */
    private int continuation() {
        boolean newLine = false;
        int i = at;
        while (i < limit && (isBlank(sql[i]) || startsLineComment(i))) {
            newLine |= endsLine(sql[i]);
            i = isBlank(sql[i]) ? i + 1 : lineEnd(i);
        }
        return newLine && peek(i) == '\'' ? i : -1;
    }

    private int closingQuote(int from, char quote, boolean backslashEscapes) {
        int i = from;
        while (i < limit) {
            byte c = sql[i];
            if (c == quote && peek(i + 1) != quote) {
                return i;
            }
            i += c == quote || (c == '\\' && backslashEscapes) ? 1 + width(peek(i + 1)) : width(c);
        }
        cutOff = true;
        return limit;
    }

    private boolean dollarString() {
        int tagEnd = at + 1;
        while (tagEnd < limit && (startsWord(sql[tagEnd]) || isDigit(sql[tagEnd]))) {
            tagEnd += width(sql[tagEnd]);
        }
        if (peek(tagEnd++) != '$') {
            return false;
        }
        int tagLength = tagEnd - at;
        int i = tagEnd;
        while (i < limit && !(sql[i] == '$' && matches(i, sql, at, tagLength))) {
            i++;
        }
        token = Token.STRING;
        cutOff = i == limit;
        at = Math.min(i + tagLength, limit);
        return true;
    }

    private void skipBlanks() {
        while (at < limit) {
            if (isBlank(sql[at])) {
                at++;
            } else if (startsLineComment(at)) {
                readHint(at + 2);
                at = lineEnd(at);
            } else if (sql[at] == '/' && peek(at + 1) == '*') {
                readHint(at + 2);
                skipBlockComment();
            } else {
                return;
            }
        }
    }

    private void skipBlockComment() {
        int depth = 0;
        do {
            if (sql[at] == '/' && peek(at + 1) == '*') {
                depth++;
                at += 2;
            } else if (sql[at] == '*' && peek(at + 1) == '/') {
                depth--;
                at += 2;
            } else {
                at++;
            }
        } while (depth > 0 && at < limit);
        cutOff = depth > 0;
    }

    private void readHint(int from) {
        int i = from;
        while (peek(i) == ' ') {
            i++;
        }
        if (matches(i, READ_HINT, 0, READ_HINT.length)) {
            hint = Hint.READ;
        } else if (matches(i, WRITE_HINT, 0, WRITE_HINT.length)) {
            hint = Hint.WRITE;
        } else if (matches(i, StaleComment.START, 0, StaleComment.START.length)) {
            staleMillis = StaleComment.millis(sql, i + StaleComment.START.length, limit);
        }
    }

    private boolean matches(int index, byte[] other, int from, int length) {
        return length <= limit - index && Arrays.equals(sql, index, index + length, other, from, from + length);
    }

    private boolean startsLineComment(int index) {
        return sql[index] == '-' && peek(index + 1) == '-';
    }

    private int lineEnd(int from) {
        int i = from;
        while (i < limit && !endsLine(sql[i])) {
            i++;
        }
        return i;
    }

    private int width(byte c) {
        return c >= 0 ? 1 : dialect.encoding().width(c);
    }

    private byte peek(int index) {
        return index < limit ? sql[index] : 0;
    }

    private static boolean endsLine(byte c) {
        return c == '\n' || c == '\r';
    }

    private static boolean isBlank(byte c) {
        return c == ' ' || (c >= '\t' && c <= '\r');
    }

    private static boolean isDigit(byte c) {
        return c >= '0' && c <= '9';
    }

    private static boolean isDigit(byte c, int radix) {
        return isDigit(c) || (radix == 16 && (c | 0x20) >= 'a' && (c | 0x20) <= 'f');
    }

    private static boolean startsWord(byte c) {
        return c < 0 || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
    }
}
