package dev.headroom.core.settings;

import java.util.regex.Pattern;

/** Makes what a user wrote fit to repeat in an error: one short line, and no secret that was put in the wrong place. */
public final class Excerpt {
    private static final int LONGEST = 200;
    private static final Pattern CREDENTIALS =
            Pattern.compile("(?is)(postgres(?:ql)?:(?=/)|://|pass\\w{0,8}['\"]?[ \\t]{0,8}=).*");

    private Excerpt() {}

    public static String of(String text) {
        String safe = CREDENTIALS.matcher(text).replaceFirst("$1" + ValueTypes.HIDDEN);
        String line = safe.replaceAll("\\p{Cntrl}", "?");
        return line.length() > LONGEST ? line.substring(0, LONGEST) + "..." : line;
    }

    /** Stops where a key should have: what follows a mistyped separator is a value. */
    public static String ofKey(String key) {
        return of(key.replaceFirst("(?s)(?<=.)[\\s:].*", "..."));
    }
}
