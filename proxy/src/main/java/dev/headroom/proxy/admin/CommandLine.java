package dev.headroom.proxy.admin;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One line for the console: {@code VERB [argument]}, which a few commands may follow with more, or {@code SET argument =
 * value}.
 *
 * @param verb in capitals, or empty for an empty line
 * @param rest what follows the argument, as it was typed
 */
record CommandLine(
        String text,
        String verb,
        @Nullable String argument,
        @Nullable String value,
        String rest) {
    private static final String NAME = "(\"(?:[^\"]|\"\")*+\"|[^\\s;\"'=]++)";
    private static final String VALUE = "('(?:[^']|'')*+'|\"(?:[^\"]|\"\")*+\"|[^\\s;\"']++)";
    private static final String END = "[\\s;]*+";

    private static final Pattern SET =
            Pattern.compile("(?i)\\s*+SET\\s++" + NAME + "\\s*+(?:=|TO\\b)\\s*+" + VALUE + END);
    private static final Pattern START = Pattern.compile("\\s*+(\\w*+)(?:\\s++" + NAME + "(?!\\s*+=))?");
    private static final Pattern PAIR = Pattern.compile("\\G[\\s,]*+(\\w++)\\s*+=\\s*+" + VALUE);

    private static final Set<String> WITH_MORE =
            Set.of("THROTTLE", "CANCEL_CLIENTS", "KILL_CLIENTS", "SHOW QUERIES", "SHOW TAGS", "SHOW APPLICATIONS");

    static CommandLine parse(String text) {
        Matcher set = SET.matcher(text);
        if (set.matches()) {
            return new CommandLine(text, "SET", unquote(set.group(1)), unquote(set.group(2)), "");
        }
        Matcher start = START.matcher(text);
        if (!start.lookingAt()) {
            throw invalid(text);
        }
        int end = text.length();
        while (end > start.end() && (text.charAt(end - 1) == ';' || Character.isWhitespace(text.charAt(end - 1)))) {
            end--;
        }
        String argument = start.group(2);
        CommandLine line = new CommandLine(
                text,
                start.group(1).toUpperCase(Locale.ROOT),
                argument == null ? null : unquote(argument),
                null,
                text.substring(start.end(), end).strip());
        if (!line.rest.isEmpty()
                && !WITH_MORE.contains(line.verb)
                && !WITH_MORE.contains(line.verb + " " + line.keyword())) {
            throw invalid(text);
        }
        return line;
    }

    private static String unquote(String word) {
        String quote = word.substring(0, 1);
        return quote.equals("'") || quote.equals("\"")
                ? word.substring(1, word.length() - 1).replace(quote + quote, quote)
                : word;
    }

    /** The argument in capitals, or empty. */
    String keyword() {
        return argument == null ? "" : argument.toUpperCase(Locale.ROOT);
    }

    /** The rest as {@code key=value} pairs, with keys in lower case. Several tags make one list. */
    Map<String, String> pairs() {
        Map<String, String> pairs = new HashMap<>();
        int end = 0;
        for (Matcher pair = PAIR.matcher(rest); pair.find(); end = pair.end()) {
            String key = pair.group(1).toLowerCase(Locale.ROOT);
            if (pairs.containsKey(key) && !key.equals("tag")) {
                throw new CommandError(key + " is given twice");
            }
            String written = pair.group(2).endsWith(",") ? pair.group(2).replaceFirst(",$", "") : pair.group(2);
            pairs.merge(key, written.isEmpty() ? "" : unquote(written), (first, second) -> first + "," + second);
        }
        if (end < rest.length()) {
            throw new CommandError(
                    "expected key='value' at: " + rest.substring(end).strip());
        }
        return pairs;
    }

    CommandError invalid() {
        return invalid(text);
    }

    private static CommandError invalid(String text) {
        return new CommandError("invalid command '" + text + "', use SHOW HELP;");
    }
}
