package dev.headroom.jdbc.internal.session;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.postgresql.PGProperty.CONNECT_TIMEOUT;
import static org.postgresql.PGProperty.LOAD_BALANCE_HOSTS;
import static org.postgresql.PGProperty.LOGIN_TIMEOUT;
import static org.postgresql.PGProperty.OPTIONS;
import static org.postgresql.PGProperty.PASSWORD;
import static org.postgresql.PGProperty.PG_DBNAME;
import static org.postgresql.PGProperty.PG_HOST;
import static org.postgresql.PGProperty.PG_PORT;
import static org.postgresql.PGProperty.TARGET_SERVER_TYPE;
import static org.postgresql.PGProperty.TCP_KEEP_ALIVE;
import static org.postgresql.PGProperty.USER;

import dev.headroom.core.failover.Host;
import dev.headroom.core.failover.HostList;
import dev.headroom.core.failover.Server;
import dev.headroom.core.failover.TargetSessionAttrs;
import dev.headroom.core.settings.DatabaseUrl;
import dev.headroom.core.settings.DriverUrl;
import dev.headroom.core.settings.SettingsException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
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
            return parsed.servers().hosts().stream().anyMatch(Host::isSocket)
                    ? Optional.empty()
                    : Optional.of(of(parsed, defaults));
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
        url.forClient().forEach(parameter -> properties.put(parameter.name(), parameter.value()));
        // The driver's connectTimeout covers only the TCP handshake, and libpq's the login as well.
        Optional.ofNullable(url.socket().get("connect_timeout"))
                .filter(seconds -> seconds > 0)
                .ifPresent(seconds -> Stream.of(CONNECT_TIMEOUT, LOGIN_TIMEOUT)
                        .forEach(timeout -> properties.put(timeout.getName(), seconds.toString())));
        Optional.ofNullable(url.socket().get("keepalives"))
                .ifPresent(on -> properties.put(TCP_KEEP_ALIVE.getName(), String.valueOf(on != 0)));
        Stream.of(url.parameters(), url.tls())
                .forEach(given ->
                        given.forEach((name, value) -> properties.put(RENAMED.getOrDefault(name, name), value)));

        HostList servers = url.servers();
        if (servers.hasOwnWish()) {
            properties.put(TargetSessionAttrs.LIBPQ_PARAMETER, servers.wanted().toString());
        }
        if (servers.spread()) {
            properties.put(LOAD_BALANCE_HOSTS.getName(), "true");
        }
        // As the proxy does. The driver would look for libpq's file.
        if ("verify-full".equals(url.tls().get("sslmode"))
                && Stream.of("sslrootcert", "sslcert", "sslkey", "sslfactory").noneMatch(properties::containsKey)
                && !Files.exists(Path.of(System.getProperty("user.home"), ".postgresql", "root.crt"))) {
            properties.put("sslrootcert", "system");
        }
        return trusting(properties)
                .at(servers.hosts())
                .with(PG_DBNAME, url.database())
                .with(USER, url.user())
                .with(PASSWORD, url.password());
    }

    private Address at(List<Host> hosts) {
        return with(PG_HOST, hosts.stream().map(Host::bracketedName).collect(Collectors.joining(",")))
                .with(
                        PG_PORT,
                        hosts.stream().map(host -> String.valueOf(host.port())).collect(Collectors.joining(",")));
    }

    /** The same login at a server that has been chosen, which leaves the driver no choice. */
    public Address at(Server server) {
        return at(List.of(server.host())).with(TARGET_SERVER_TYPE, TargetSessionAttrs.ANY.forDriver());
    }

    /** The hosts, and the kind of server that is wanted in either libpq's words or the driver's. */
    public HostList servers() {
        String[] names = String.valueOf(get(PG_HOST)).split(",", -1);
        String[] ports = String.valueOf(get(PG_PORT)).split(",", -1);
        List<Host> hosts = IntStream.range(0, names.length)
                .mapToObj(i -> new Host(names[i].replaceAll("[\\[\\]]", ""), Integer.parseInt(ports[i % ports.length])))
                .toList();
        TargetSessionAttrs stated = wanted(TargetSessionAttrs.LIBPQ_PARAMETER, TargetSessionAttrs::ofLibpq)
                .or(() -> wanted(TARGET_SERVER_TYPE.getName(), TargetSessionAttrs::ofDriver))
                .orElse(null);
        return HostList.ofUrl(
                hosts,
                stated,
                Boolean.parseBoolean(get(LOAD_BALANCE_HOSTS)) || "random".equals(properties.get("load_balance_hosts")));
    }

    private Optional<TargetSessionAttrs> wanted(
            String property, Function<String, Optional<TargetSessionAttrs>> reader) {
        return Optional.ofNullable(properties.get(property))
                .map(value -> reader.apply(value)
                        .orElseThrow(
                                () -> new SettingsException("the value of " + property + " is no kind of server.")));
    }

    /** Whether the server has to be found. With one host, and no wish as to its kind, the driver is left to it. */
    public boolean needsLocator() {
        HostList servers = servers();
        return servers.hosts().size() > 1 || servers.wanted() != TargetSessionAttrs.ANY;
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
        return "jdbc:postgresql://" + servers() + "/";
    }

    public String databaseUrl() {
        return serverUrl() + URLEncoder.encode(Objects.requireNonNullElse(get(PG_DBNAME), ""), UTF_8);
    }

    /** Leaves out the secrets. */
    @Override
    public String toString() {
        return serverUrl();
    }
}
