package dev.headroom.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.postgresql.PGProperty.PASSWORD;
import static org.postgresql.PGProperty.PG_DBNAME;
import static org.postgresql.PGProperty.PG_HOST;
import static org.postgresql.PGProperty.PG_PORT;
import static org.postgresql.PGProperty.TARGET_SERVER_TYPE;
import static org.postgresql.PGProperty.USER;

import dev.headroom.core.failover.TargetSessionAttrs;
import dev.headroom.jdbc.internal.session.Address;
import java.net.URLEncoder;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes an address as a URL that pgjdbc reads without Headroom. */
final class DriverUrls {
    private DriverUrls() {}

    /** A login in the URL would override the one that the caller gives beside it. */
    static String withoutLogin(Address address) {
        Map<String, String> parameters = new TreeMap<>(address.properties());
        Stream.of(PG_HOST, PG_PORT, PG_DBNAME, USER, PASSWORD).forEach(part -> parameters.remove(part.getName()));
        parameters.remove(TargetSessionAttrs.LIBPQ_PARAMETER);
        if (address.needsLocator()) {
            parameters.put(
                    TARGET_SERVER_TYPE.getName(), address.servers().wanted().forDriver());
        }
        String query = parameters.entrySet().stream()
                .map(parameter -> parameter.getKey() + "=" + URLEncoder.encode(parameter.getValue(), UTF_8))
                .collect(Collectors.joining("&"));
        return address.databaseUrl() + (query.isEmpty() ? "" : "?" + query);
    }
}
