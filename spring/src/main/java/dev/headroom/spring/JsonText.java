package dev.headroom.spring;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Writes a JSON string. An application may have Jackson 2, Jackson 3 or neither. */
final class JsonText {
    private static final Pattern SPECIAL = Pattern.compile("[\"\\\\\\p{Cntrl}]");

    private JsonText() {}

    static String quote(String text) {
        String escaped = SPECIAL.matcher(text)
                .replaceAll(special -> Matcher.quoteReplacement(
                        "\\u%04x".formatted((int) special.group().charAt(0))));
        return '"' + escaped + '"';
    }
}
