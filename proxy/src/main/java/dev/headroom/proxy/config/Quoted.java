package dev.headroom.proxy.config;

/** Quoting as PgBouncer's files have it: a quote inside quotes is written twice. */
final class Quoted {
    private Quoted() {}

    /** A regular expression without groups. It is possessive, so that it needs no stack for long text. */
    static String pattern(char quote) {
        return "(?:" + quote + "[^" + quote + "]*+" + quote + ")++";
    }

    /** Returns text that is not quoted as it is. */
    static String unquote(String text, char quote) {
        String mark = String.valueOf(quote);
        return text.startsWith(mark) ? text.substring(1, text.length() - 1).replace(mark + mark, mark) : text;
    }
}
