package dev.headroom.cli.sidecar;

import dev.headroom.core.settings.DatabaseUrl;
import dev.headroom.core.settings.SettingsException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An application's database URL, cut in two. What describes the way to the server goes to the proxy. The rest, which
 * may mean something only to a driver or a framework, stays with the application, exactly as it was written.
 */
final class ApplicationUrl {
    private static final Pattern URL = Pattern.compile(
            "(?is)(?<scheme>(?<jdbc>jdbc:)?[a-z][a-z0-9+]*://)"
                    + "(?<login>(?<user>[^:/?]*)(?::(?<password>[^/?]*))?@)?(?<server>[^/?@]*)(?<path>/[^?]*)?(?:\\?(?<query>.*))?");

    /** Frameworks put the driver's name in the scheme. */
    private static final Pattern SCHEME = Pattern.compile("(?i)(postgres|postgresql|postgis)(\\+\\w+)?://");

    private static final Pattern FOR_PROXY = Pattern.compile("host|hostaddr|port|ssl.*|requiressl|requirepeer|gss.*"
            + "|require_auth|channel_?binding|target_session_attrs|targetservertype|load_?balance_?hosts");
    private static final Pattern FOR_BOTH = Pattern.compile("user|password|dbname");

    /** What libpq takes from the environment where the URL is silent. */
    private static final Map<String, String> VARIABLES = new TreeMap<>(Map.of(
            "sslmode",
            "PGSSLMODE",
            "sslrootcert",
            "PGSSLROOTCERT",
            "sslcert",
            "PGSSLCERT",
            "sslkey",
            "PGSSLKEY",
            "channel_binding",
            "PGCHANNELBINDING",
            "target_session_attrs",
            "PGTARGETSESSIONATTRS",
            "load_balance_hosts",
            "PGLOADBALANCEHOSTS"));

    private final Matcher url;
    private final List<String> proxyParameters = new ArrayList<>();
    private final List<String> commandParameters = new ArrayList<>();

    ApplicationUrl(String variable, Map<String, String> environment) {
        String text = environment.getOrDefault(variable, "").strip();
        url = URL.matcher(text);
        if (!url.matches()) {
            throw new SettingsException(variable + (text.isEmpty() ? " is not set" : " is not a URL")
                    + ". It should be postgres://USER:PASSWORD@HOST:PORT/DATABASE.");
        }
        for (String pair : part("query").split("&", -1)) {
            boolean forProxy = FOR_PROXY.matcher(name(pair)).matches();
            if (forProxy || FOR_BOTH.matcher(name(pair)).matches()) {
                proxyParameters.add(pair);
            }
            if (!forProxy && !pair.isEmpty()) {
                commandParameters.add(pair);
            }
        }
        boolean libpq = part("jdbc").isEmpty();
        completeFrom(libpq ? environment : Map.of());
        // The hop to the proxy is on loopback. A variable would make the driver insist on TLS there too.
        for (String parameter : List.of("sslmode", "channel_binding")) {
            if (libpq && has(parameter)) {
                commandParameters.add(parameter + "=disable");
            }
        }
    }

    private void completeFrom(Map<String, String> environment) {
        VARIABLES.forEach((parameter, variable) -> supply(parameter, environment.get(variable)));
        if (part("server").isEmpty()) {
            supply("host", environment.get("PGHOST"));
        }
        if (!part("server").matches(".*:\\d+")) {
            supply("port", environment.get("PGPORT"));
        }
        if (part("path").length() <= 1) {
            supply("dbname", environment.get("PGDATABASE"));
        }
        if (part("user").isEmpty()) {
            supply("user", environment.getOrDefault("PGUSER", System.getProperty("user.name")));
        }
        if (part("password").isEmpty()) {
            supply("password", environment.get("PGPASSWORD"));
            // A server that asks for no password trusts this process. The port must not lend that to other users.
            if (!has("password")) {
                supply("password", UUID.randomUUID().toString());
                commandParameters.add(proxyParameters.get(proxyParameters.size() - 1));
            }
        }
    }

    private void supply(String parameter, @Nullable String value) {
        if (value != null && !value.isEmpty() && !has(parameter)) {
            proxyParameters.add(parameter + "=" + DatabaseUrl.escape(value));
        }
    }

    private boolean has(String parameter) {
        return proxyParameters.stream().anyMatch(pair -> name(pair).equals(parameter));
    }

    private static String name(String pair) {
        return pair.split("=", 2)[0].toLowerCase(Locale.ROOT);
    }

    private String part(String group) {
        return Objects.requireNonNullElse(url.group(group), "");
    }

    String forProxy() {
        String scheme = SCHEME.matcher(part("scheme")).matches() ? "postgres://" : part("scheme");
        return join(scheme, part("server"), proxyParameters);
    }

    /** @param address the proxy's, as HOST:PORT */
    String forCommand(String address, List<String> moreParameters) {
        return join(
                part("scheme"),
                address,
                Stream.concat(commandParameters.stream(), moreParameters.stream())
                        .toList());
    }

    private String join(String scheme, String server, List<String> parameters) {
        return scheme
                + part("login")
                + server
                + part("path")
                + (parameters.isEmpty() ? "" : "?")
                + String.join("&", parameters);
    }
}
