package dev.headroom.jdbc.internal.session;

import static org.postgresql.PGProperty.OPTIONS;
import static org.postgresql.PGProperty.PASSWORD;
import static org.postgresql.PGProperty.PG_DBNAME;
import static org.postgresql.PGProperty.PG_HOST;
import static org.postgresql.PGProperty.PG_PORT;
import static org.postgresql.PGProperty.USER;

import dev.headroom.core.settings.DatabaseUrl;
import dev.headroom.core.settings.DriverUrl;
import dev.headroom.core.settings.SettingsException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.Driver;
import org.postgresql.PGProperty;
import org.postgresql.ssl.DefaultJavaSSLFactory;

/** A server, a database and a login, as the driver's properties. Only hosts and ports are ever put into a URL. */
public record Address(Map<String, String> properties) {
    private static final Map<String, String> RENAMED =
            Map.of("application_name", "ApplicationName", "channel_binding", "channelBinding");

    /**
     * Empty if the driver cannot read the URL, or it names a Unix socket.
     *
     * @param defaults properties that the URL's own parameters override
     */
    public static Optional<Address> of(DriverUrl url, Map<String, String> defaults) {
        DatabaseUrl parsed = url.parsed();
        if (parsed != null) {
            return parsed.host().matches("[/@].*") ? Optional.empty() : Optional.of(of(parsed, defaults));
        }
        Properties given = new Properties();
        given.putAll(defaults);
        return Optional.ofNullable(Driver.parseURL(url.text(), given)).map(read -> {
            Map<String, String> properties = new HashMap<>();
            read.forEach((name, value) -> properties.put(name.toString(), value.toString()));
            return trusting(properties);
        });
    }

    /** The driver would take libpq's word for the system's authorities as the name of a file. */
    private static Address trusting(Map<String, String> properties) {
        if (properties.remove("sslrootcert", "system")) {
            if (properties.containsKey("sslcert") || properties.containsKey("sslkey")) {
                throw new SettingsException("the driver cannot show sslcert together with sslrootcert=system. Name the"
                        + " file of the system's authorities, such as /etc/ssl/certs/ca-certificates.crt.");
            }
            properties.put("sslfactory", DefaultJavaSSLFactory.class.getName());
            properties.put("sslmode", "verify-full");
        }
        return new Address(properties);
    }

    public static Address of(DatabaseUrl url, Map<String, String> defaults) {
        Map<String, String> properties = new HashMap<>(defaults);
        Stream.of(url.parameters(), url.tls())
                .forEach(given ->
                        given.forEach((name, value) -> properties.put(RENAMED.getOrDefault(name, name), value)));

        List<String> hosts = Stream.of(url.host().split(",", -1))
                .map(host -> host.contains(":") ? "[" + host + "]" : host)
                .toList();
        return trusting(properties)
                .with(PG_HOST, String.join(",", hosts))
                .with(PG_PORT, String.join(",", Collections.nCopies(hosts.size(), String.valueOf(url.port()))))
                .with(PG_DBNAME, url.database())
                .with(USER, url.user())
                .with(PASSWORD, url.password());
    }

    /** A null value changes nothing. */
    public Address with(PGProperty property, @Nullable String value) {
        if (value == null) {
            return this;
        }
        Map<String, String> changed = new HashMap<>(properties);
        changed.put(property.getName(), value);
        return new Address(changed);
    }

    /** A null changes nothing, except that one role's password is never sent for another. */
    public Address withLogin(@Nullable String user, @Nullable String password) {
        Map<String, String> kept = new HashMap<>(properties);
        if (user != null && get(USER) != null && !user.equals(get(USER))) {
            kept.remove(PASSWORD.getName());
        }
        return new Address(kept).with(USER, user).with(PASSWORD, password);
    }

    /** Adds server settings to the login, which the URL's own options override. No value may hold a space. */
    public Address withSettings(Map<String, String> settings) {
        StringBuilder options = new StringBuilder();
        settings.forEach((name, value) -> options.append("-c " + name + "=" + value + " "));
        return with(OPTIONS, options + Objects.requireNonNullElse(get(OPTIONS), ""));
    }

    public boolean isSameServerAs(Address other) {
        return serverUrl().equals(other.serverUrl());
    }

    public Address withDefault(PGProperty property, @Nullable String value) {
        return get(property) == null ? with(property, value) : this;
    }

    public @Nullable String get(PGProperty property) {
        return properties.get(property.getName());
    }

    public String serverUrl() {
        String[] hosts = String.valueOf(get(PG_HOST)).split(",", -1);
        String[] ports = String.valueOf(get(PG_PORT)).split(",", -1);
        StringJoiner url = new StringJoiner(",", "jdbc:postgresql://", "/");
        for (int i = 0; i < hosts.length; i++) {
            url.add(hosts[i] + ":" + ports[i]);
        }
        return url.toString();
    }

    /** Leaves out the secrets. */
    @Override
    public String toString() {
        return serverUrl();
    }
}
