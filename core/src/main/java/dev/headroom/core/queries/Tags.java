package dev.headroom.core.queries;

import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * What a statement's comments say of where it comes from.
 *
 * @param pairs each {@code key=value}
 * @param hash tells it from other tags within this process
 */
public record Tags(List<String> pairs, long hash) {
    public static final Tags NONE = new Tags(List.of(), 0);

    private static final int BYTES_PER_PAIR = 48;

    /** A comma separates two tags only where a key follows it. */
    private static final Pattern SEPARATOR = Pattern.compile(",\\s*+(?=[\\w.-]++[=:])");

    /** The keys that name the code from which a statement comes. */
    private static final Set<String> OF_ENDPOINTS =
            Set.of("action", "controller", "namespaced_controller", "job", "route");

    /** The keys whose value is the same throughout an application. */
    private static final Set<String> OF_APPLICATIONS = Set.of("application", "framework", "db_driver");

    /** Undoes {@link #toString}. */
    public static List<String> split(String text) {
        return text.isBlank() ? List.of() : List.of(SEPARATOR.split(text, -1));
    }

    /** The pairs that tell one endpoint or job of an application from its others, in order. */
    public static List<String> ofEndpoint(List<String> pairs) {
        boolean named = pairs.stream().map(Tags::keyOf).anyMatch(OF_ENDPOINTS::contains);
        return pairs.stream()
                .filter(pair -> named ? OF_ENDPOINTS.contains(keyOf(pair)) : !OF_APPLICATIONS.contains(keyOf(pair)))
                .sorted()
                .toList();
    }

    @Override
    public String toString() {
        return String.join(",", pairs);
    }

    public boolean isEmpty() {
        return pairs.isEmpty();
    }

    /** Roughly the memory that it takes. */
    int bytes() {
        return pairs.stream()
                .mapToInt(pair -> BYTES_PER_PAIR + QueryTable.bytesOf(pair))
                .sum();
    }

    private static String keyOf(String pair) {
        return pair.substring(0, Math.max(0, pair.indexOf('=')));
    }
}
