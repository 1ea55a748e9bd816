package dev.headroom.core.settings;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Recognises what a template left behind where a value should be. */
public final class Placeholder {
    public static final String PREDICATE = "holds a placeholder that was never filled in";

    private static final Pattern MARKED = Pattern.compile(
            "\\$\\{[A-Za-z_][\\w.]{0,99}+(?::?[-?][^}]{0,99}+)?}|\\{\\{[ -]{0,9}+[A-Za-z_.][\\w.| -]{0,99}+}}|<%=[^%]{1,99}+%>");
    private static final Pattern ALONE =
            Pattern.compile("<(?!empty>)[A-Za-z][\\w -]*+>|\\$[A-Z]++_[A-Z_]++|\\$\\([A-Z_]++\\)");

    private Placeholder() {}

    /** A secret may be any characters at all, so there only the whole text counts, unless it is a URL. */
    public static boolean isIn(String text, boolean secret) {
        Matcher marked = MARKED.matcher(text);
        boolean whole = secret && !text.contains("://");
        return ALONE.matcher(text).matches() || (whole ? marked.matches() : marked.find());
    }
}
