package dev.headroom.core.settings;

import java.util.regex.Pattern;

/** Makes what a user wrote fit to repeat in an error: one short line, and no secret that was put in the wrong place. */
public final class Excerpt {
    private static final int LONGEST = 200;
    private static final Pattern CREDENTIALS =
            Pattern.compile("(?is)(postgres(?:ql)?:(?=/)|://|pass\\w{0,8}['\"]?[ \\t]{0,8}=).*");
    private static final Pattern LOOKALIKE = Pattern.compile("[\\p{Z}\\p{Cf}\\p{Pi}\\p{Pf}&&[^ ]]");

    private Excerpt() {}

    public static String of(String text) {
        String safe = CREDENTIALS.matcher(text).replaceFirst("$1" + ValueTypes.HIDDEN);
        int colon = safe.indexOf(':');
        if (colon >= 0 && safe.indexOf('@', colon) >= 0) {
            safe = safe.substring(0, colon + 1) + ValueTypes.HIDDEN;
        }
        String line = safe.replaceAll("\\p{Cntrl}", "?");
        return line.length() > LONGEST ? line.substring(0, LONGEST) + "..." : line;
    }

    /** A sentence to append if refused text has characters from a web page that pass for plain ones, or else nothing. */
    public static String lookalikes(String text) {
        return LOOKALIKE.matcher(text).find() ? " It has a non-breaking or invisible space, or a curly quote." : "";
    }

    /** Stops where a key should have: what follows a mistyped separator is a value. */
    public static String ofKey(String key) {
        return of(key.replaceFirst("(?s)(?<=.)[\\s:].*", "..."));
    }
}
