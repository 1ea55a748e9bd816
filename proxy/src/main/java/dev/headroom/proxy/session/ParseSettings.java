package dev.headroom.proxy.session;

import static java.util.stream.Collectors.joining;

import dev.headroom.proxy.server.ReportedParameters;
import dev.headroom.sql.Dialect;
import dev.headroom.sql.Sql;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The reported settings by which the server reads a statement's names and constants. A statement that is prepared again
 * after its client has changed one of them is put between {@link #enter} and {@link #LEAVE}.
 */
record ParseSettings(List<String> values) {
    private static final List<String> NAMES =
            List.of("client_encoding", "standard_conforming_strings", "datestyle", "intervalstyle", "timezone");

    static final int COUNT = NAMES.size();

    /** Only the server knows the values in the middle of a batch, so it is the server that keeps them. */
    private static final String KEPT = "headroom.";

    static final String LEAVE =
            NAMES.stream().map(name -> copy(name, KEPT + name)).collect(joining(", ", "SELECT ", ""));

    static ParseSettings of(ReportedParameters reported) {
        return new ParseSettings(NAMES.stream().map(reported::get).toList());
    }

    Dialect dialect() {
        return Dialect.of(
                values.get(NAMES.indexOf("standard_conforming_strings")), values.get(NAMES.indexOf("client_encoding")));
    }

    String enter() {
        return IntStream.range(0, NAMES.size())
                .mapToObj(i ->
                        copy(KEPT + NAMES.get(i), NAMES.get(i)) + ", " + set(NAMES.get(i), Sql.literal(values.get(i))))
                .collect(joining(", ", "SELECT ", ""));
    }

    private static String copy(String to, String from) {
        return set(to, "pg_catalog.current_setting('" + from + "')");
    }

    private static String set(String name, String expression) {
        return "pg_catalog.set_config('" + name + "', " + expression + ", true) IS NULL";
    }
}
