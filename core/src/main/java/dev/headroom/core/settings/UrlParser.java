package dev.headroom.core.settings;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.headroom.core.failover.Host;
import dev.headroom.core.failover.HostList;
import dev.headroom.core.failover.Wanted;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a database URL as libpq and pgjdbc do. {@link java.net.URI} will not serve: it refuses hosts
 * with an underscore, which containers often have.
 *
 * <p>An unescaped delimiter moves the rest of a password into another part, so no error repeats a part.
 */
final class UrlParser {
    private static final Pattern URL = Pattern.compile(
            "(?i)(?<scheme>postgres|postgresql|jdbc:postgresql)://(?:(?<user>[^:/?]*)(?::(?<password>[^/?]*))?@)?"
                    + "(?<server>[^/?@]*)(?:/(?<dbname>[^/?@#]*))?(?:\\?(?<query>.*))?");
    private static final Pattern SERVER = Pattern.compile("(?:\\[(?<v6>[^]]*)]|(?<name>[^:]*))(?::(?<port>\\d*))?");
    private static final String DEFAULT_PORT = "5432";
    private static final String UNDECODABLE = "\uFFFD";
    private static final List<String> SSL_MODES =
            List.of("disable", "allow", "prefer", "require", "verify-ca", "verify-full");

    /** Names that are safe to repeat even where they could be the tail of a password. */
    private static final Pattern DRIVER_PARAMETER = Pattern.compile("(?i)ssl(password|crl|factory|negotiation)"
            + "|(connect|socket|login)_?timeout|(current)?schema"
            + "|client_encoding|pool|pgbouncer|prepareThreshold|reWriteBatchedInserts|tcpKeepAlive|keepalives");

    private final String text;
    private final Map<String, String> parts = new HashMap<>();
    private final Map<String, String> startup = new HashMap<>();
    private final Map<String, String> tls = new HashMap<>();

    private @Nullable Wanted wanted;
    private boolean spread;

    UrlParser(String text) {
        this.text = text.strip();
    }

    DatabaseUrl parse() {
        Matcher url = URL.matcher(text);
        if (!url.matches()) {
            throw new InvalidValue(text.isEmpty() ? "is empty" : "is not a PostgreSQL URL");
        }
        put("user", url.group("user"));
        put("password", url.group("password"));
        put("dbname", url.group("dbname"));
        readServers(url.group("server"));
        if (url.group("query") != null) {
            boolean jdbc = url.group("scheme").contains(":");
            readQuery(jdbc ? url.group("query").replace("+", "%20") : url.group("query"));
        }
        String user = parts.get("user");
        String database = parts.getOrDefault("dbname", user);
        if (database == null) {
            throw new InvalidValue("names no database");
        }
        if (user == null && parts.containsKey("password")) {
            throw new InvalidValue("has a password but no user");
        }
        chooseSslMode();
        return new DatabaseUrl(
                HostList.ofUrl(hosts(), wanted, spread),
                database,
                user,
                parts.get("password"),
                Map.copyOf(startup),
                Map.copyOf(tls));
    }

    /** As in libpq, naming the authorities makes require check the certificate, and the system's need verify-full. */
    private void chooseSslMode() {
        String authorities = tls.get("sslrootcert");
        if ("system".equals(authorities)) {
            if (!tls.computeIfAbsent("sslmode", unused -> "verify-full").equals("verify-full")) {
                throw new InvalidValue("has sslrootcert=system, which needs sslmode=verify-full");
            }
        } else if (authorities != null) {
            tls.replace("sslmode", "require", "verify-ca");
        }
    }

    private void readServers(String list) {
        List<String> hosts = new ArrayList<>();
        List<String> ports = new ArrayList<>();
        for (String text : list.split(",", -1)) {
            Matcher server = SERVER.matcher(text);
            if (!server.matches()) {
                throw new InvalidValue("has a host or port that is not valid");
            }
            hosts.add(Objects.requireNonNullElse(server.group("v6"), server.group("name")));
            ports.add(
                    server.group("port") == null || server.group("port").isEmpty()
                            ? DEFAULT_PORT
                            : server.group("port"));
        }

        put("host", String.join(",", hosts));
        put("port", String.join(",", ports));
    }

    private void readQuery(String query) {
        boolean mayBeSecret = query.contains("@");
        int position = 0;
        for (String pair : query.split("&", -1)) {
            position++;
            String[] halves = pair.split("=", 2);
            String name = halves[0].toLowerCase(Locale.ROOT);
            String value = halves.length == 2 ? halves[1] : "";
            switch (name) {
                case "user", "password", "host", "port", "dbname" -> put(name, value);
                case "options" -> startup.put(name, decode(value));
                case "application_name", "applicationname" -> startup.put("application_name", decode(value));
                case "sslmode" -> tls.put(name, oneOf(name, value, SSL_MODES));
                case "channel_binding", "channelbinding" ->
                    tls.put("channel_binding", oneOf(name, value, List.of("disable", "prefer", "require")));
                case "sslrootcert", "sslcert", "sslkey" -> tls.put(name, decode(value));
                case Wanted.LIBPQ_PARAMETER ->
                    wanted = Wanted.ofLibpq(value).orElseThrow(() -> notOneOf(name, List.of(Wanted.values())));
                case "targetservertype" ->
                    wanted = Wanted.ofDriver(value)
                            .orElseThrow(() -> notOneOf(
                                    name,
                                    Arrays.stream(Wanted.values())
                                            .map(Wanted::forDriver)
                                            .distinct()
                                            .toList()));
                case "load_balance_hosts" ->
                    spread = oneOf(name, value, List.of("disable", "random")).equals("random");
                case "loadbalancehosts" ->
                    spread = oneOf(name, value, List.of("false", "true")).equals("true");
                case "ssl" -> {
                    // For pgjdbc, ssl alone or ssl=true verifies the server in full.
                    if (!value.equalsIgnoreCase("false")) {
                        tls.putIfAbsent("sslmode", "verify-full");
                    }
                }
                default -> {
                    if (!pair.isEmpty()) {
                        boolean named =
                                !mayBeSecret || DRIVER_PARAMETER.matcher(name).matches();
                        throw new InvalidValue("has a parameter that Headroom would ignore ("
                                + (named ? Excerpt.ofKey(halves[0]) : "number " + position)
                                + "); it takes user, password, host, port, dbname, options, application_name,"
                                + " sslmode, sslrootcert, sslcert, sslkey, channel_binding, target_session_attrs and"
                                + " load_balance_hosts");
                    }
                }
            }
            mayBeSecret |= name.equals("password");
        }
    }

    private static String oneOf(String parameter, String value, List<String> allowed) {
        String word = value.toLowerCase(Locale.ROOT);
        if (!allowed.contains(word)) {
            throw notOneOf(parameter, allowed);
        }
        return word;
    }

    private static InvalidValue notOneOf(String parameter, List<?> allowed) {
        return new InvalidValue("has a value for " + parameter + " that is not one of "
                + allowed.stream().map(String::valueOf).collect(Collectors.joining(", ")));
    }

    /** As in libpq, there is a port for each host, or one for all. */
    private List<Host> hosts() {
        String[] names = parts.getOrDefault("host", "").split(",", -1);
        String[] ports = parts.getOrDefault("port", "").split(",", -1);
        if (ports.length != 1 && ports.length != names.length) {
            throw new InvalidValue("has neither one port nor as many ports as hosts");
        }
        return IntStream.range(0, names.length)
                .mapToObj(i -> new Host(Hosts.host(names[i]), port(ports[i % ports.length])))
                .toList();
    }

    private static int port(String text) {
        try {
            return Hosts.PORT.parse(text.isEmpty() ? DEFAULT_PORT : text);
        } catch (InvalidValue e) {
            throw new InvalidValue("has a port that is not " + Hosts.PORT.allowed());
        }
    }

    private void put(String part, @Nullable String escaped) {
        if (escaped != null && !escaped.isEmpty()) {
            parts.put(part, decode(escaped));
        }
    }

    private static String decode(String escaped) {
        String plain;
        try {
            plain = URLDecoder.decode(escaped.replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException e) {
            throw new InvalidValue("has a % that is not followed by two hexadecimal digits");
        }
        if (plain.contains(UNDECODABLE)) {
            throw new InvalidValue("has a part that is not UTF-8");
        }
        return plain.isEmpty() ? plain : ValueTypes.wireText(plain);
    }
}
