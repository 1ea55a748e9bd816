package dev.headroom.core.settings;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.headroom.core.settings.ValueType.Form;
import java.net.URLEncoder;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A PostgreSQL server, a database on it and, perhaps, a login.
 *
 * @param host a name, an address without brackets, or a socket directory; or several, with commas between them
 * @param parameters startup parameters
 * @param tls sslmode, sslrootcert, sslcert, sslkey and channel_binding, as libpq names them
 */
public record DatabaseUrl(
        String host,
        int port,
        String database,
        @Nullable String user,
        @Nullable String password,
        Map<String, String> parameters,
        Map<String, String> tls) {
    public static final ValueType<DatabaseUrl> TYPE = new ValueType<>(
            Form.SECRET,
            "postgres://USER:PASSWORD@HOST:PORT/DATABASE, or the same after postgresql:// or jdbc:postgresql://,"
                    + " with any of @ / ? & # % inside a part percent-escaped",
            text -> new UrlParser(text).parse(),
            DatabaseUrl::toString);

    public DatabaseUrl withDatabase(String name) {
        return new DatabaseUrl(host, port, name, user, password, parameters, tls);
    }

    public DatabaseUrl withLogin(@Nullable String role, @Nullable String secret) {
        return new DatabaseUrl(host, port, database, role, secret, parameters, tls);
    }

    /** Hides the password. */
    @Override
    public String toString() {
        String secret = password == null ? "" : ":" + ValueTypes.HIDDEN;
        Map<String, String> all = new TreeMap<>(parameters);
        all.putAll(tls);
        String query = all.entrySet().stream()
                .map(parameter -> parameter.getKey() + "=" + escape(parameter.getValue()))
                .collect(Collectors.joining("&"));
        return "postgres://" + (user == null ? "" : escape(user) + secret + "@")
                + Arrays.stream(host.split(",", -1)).map(this::server).collect(Collectors.joining(",")) + "/"
                + escape(database)
                + (query.isEmpty() ? "" : "?" + query);
    }

    private String server(String name) {
        return (name.contains(":") && !name.startsWith("/") ? "[" + name + "]" : escape(name)) + ":" + port;
    }

    private static String escape(String part) {
        return URLEncoder.encode(part, UTF_8).replace("+", "%20");
    }
}
