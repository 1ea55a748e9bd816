package dev.headroom.core.replicas;

import static java.util.stream.Collectors.joining;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What one login finds on a server.
 *
 * @param started when the postmaster started, by which it is told from another server at the same address
 * @param settings the values of those that can change a result
 * @param overridden those of them that the role, the database or the client has set, which hides the server's own value
 */
public record SessionFacts(String started, Map<String, String> settings, Set<String> overridden) {
    public static final String ISOLATION = "default_transaction_isolation";

    /** Each server has its own configuration file, and these change what a statement means or how its result is written. */
    private static final List<String> SETTINGS = List.of(
            "array_nulls",
            "backslash_quote",
            "bytea_output",
            "DateStyle",
            "default_text_search_config",
            ISOLATION,
            "extra_float_digits",
            "IntervalStyle",
            "lc_monetary",
            "lc_numeric",
            "lc_time",
            "quote_all_identifiers",
            "row_security",
            "search_path",
            "standard_conforming_strings",
            "TimeZone",
            "timezone_abbreviations",
            "transform_null_equals",
            "xmlbinary",
            "xmloption");

    public static final String STARTED_SQL = "SELECT EXTRACT(epoch FROM pg_catalog.pg_postmaster_start_time())";

    /** Yields the row that {@link #of} takes. */
    public static final String SQL = STARTED_SQL
            + ", (SELECT pg_catalog.string_agg(name, ' ') FROM pg_catalog.pg_settings WHERE source OPERATOR(pg_catalog.=)"
            + " ANY ('{global,database,user,database user,client,session}')), "
            + SETTINGS.stream()
                    .map("pg_catalog.current_setting('%s')"::formatted)
                    .collect(joining(", "));

    private static final int FIRST_SETTING = 2;

    public static SessionFacts of(List<? extends @Nullable String> row) {
        Map<String, String> settings = new HashMap<>();
        for (int i = 0; i < SETTINGS.size(); i++) {
            settings.put(SETTINGS.get(i), String.valueOf(row.get(FIRST_SETTING + i)));
        }
        return new SessionFacts(
                String.valueOf(row.get(0)),
                settings,
                Set.of(String.valueOf(row.get(1)).split(" ", -1)));
    }

    public boolean isReadCommitted() {
        return "read committed".equals(settings.get(ISOLATION));
    }

    public List<String> settingsUnlike(SessionFacts other) {
        return SETTINGS.stream()
                .filter(name -> !Objects.equals(settings.get(name), other.settings.get(name)))
                .toList();
    }

    /** The settings that this login takes from the server's configuration, and that the other one cannot see there. */
    public List<String> hiddenFrom(SessionFacts other) {
        return SETTINGS.stream()
                .filter(name -> other.overridden.contains(name) && !overridden.contains(name))
                .toList();
    }
}
