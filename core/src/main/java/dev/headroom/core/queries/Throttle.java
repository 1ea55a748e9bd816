package dev.headroom.core.queries;

import java.util.HexFormat;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A limit on the connections that some requests hold at once.
 *
 * @param maxConnections 0 refuses them
 * @param dryRun it only counts what it would have done
 */
public record Throttle(String name, QueryFilter filter, int maxConnections, boolean dryRun) {
    public static final int LONGEST_NAME = 128;

    /** One that leaves three quarters of a tenant's pool to everything else. It is named after what it limits. */
    public static Throttle suggested(QueryFilter filter, String database, int poolSize) {
        Stream<String> subjects = Stream.concat(
                filter.tags().stream().map(pair -> pair.substring(pair.indexOf('=') + 1)),
                Stream.of(
                        filter.query() == null ? null : HexFormat.of().toHexDigits(filter.query()),
                        filter.application()));
        String name = Stream.concat(Stream.of(database), subjects.filter(Objects::nonNull))
                .collect(Collectors.joining("_"))
                .toLowerCase(Locale.ROOT)
                .replaceAll("[^a-z0-9]+", "_");
        return new Throttle(
                name.substring(0, Math.min(name.length(), LONGEST_NAME)),
                filter.inDatabase(database),
                Math.max(1, poolSize / 4),
                false);
    }

    /** The console's command that makes it. */
    public String command() {
        return "THROTTLE %s %s max_connections=%d%s;"
                .formatted(name, filter, maxConnections, dryRun ? " dry_run=on" : "");
    }
}
