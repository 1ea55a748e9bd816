package dev.headroom.cli.sidecar;

import dev.headroom.cli.log.Log;
import dev.headroom.cli.tenants.RegistryRoutes;
import dev.headroom.core.settings.DatabaseUrl;
import dev.headroom.core.settings.SettingsException;
import dev.headroom.core.settings.UrlText;
import dev.headroom.proxy.Proxy;
import dev.headroom.proxy.admin.Lifecycle;
import dev.headroom.proxy.config.Configuration;
import dev.headroom.proxy.config.Preset;
import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.session.Shutdown;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A proxy for each database that an application's URLs name. They share nothing, since each may name another server. */
public final class Sidecar implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Sidecar.class);
    private static final String ORIGIN = "headroom exec";

    private final Map<String, String> environment;
    private final List<String> overrides;
    private final BuildpackSettings buildpack;
    private final Set<String> notices = new LinkedHashSet<>();
    private final List<Proxy> proxies = new ArrayList<>();
    private @Nullable NodePostgres node;

    public Sidecar(Map<String, String> environment, List<String> overrides) {
        this.environment = environment;
        this.overrides = overrides;
        buildpack = new BuildpackSettings(environment);
    }

    /** Returns once every proxy is listening, having changed the command's arguments and variables to lead to them. */
    public void start(List<String> command, Map<String, String> variables) throws IOException {
        if (!buildpack.enabled()) {
            LOG.info("PGBOUNCER_ENABLED is off, so the command connects directly");
            return;
        }
        // The proxy holds this instance's share. A JDBC pool behind it must not ask for another.
        variables.keySet().removeIf(name -> name.startsWith("HEADROOM_FLEET_"));
        // The port is taken, and the password is none of the command's business.
        variables.keySet().removeIf(name -> name.matches("HEADROOM_HTTP_(LISTEN|USER|PASSWORD|ALLOWED_HOSTS|TLS_.*)"));
        // The proxy fetches the server's password. A JDBC pool behind it logs in with that of its URL.
        variables.keySet().removeIf(name -> name.startsWith("HEADROOM_DATABASE_PASSWORD_"));
        notices.addAll(buildpack.notices());
        UrlSelection routes = new UrlSelection(buildpack.urlVariables(), environment);
        NodePostgres driver = new NodePostgres(command, Path.of("").toAbsolutePath(), environment);
        node = driver;
        for (ProxiedUrls route : routes.all()) {
            ProxyConfig config = configure(route.first().variable, route.forProxy(driver));
            Proxy proxy = Proxy.start(config, Lifecycle.UNWATCHED, new RegistryRoutes().follow(config));
            proxies.add(proxy);
            lead(route, address(proxy), command, variables);
        }
        if (!routes.bypassing().isEmpty()) {
            notices.add("connections made from " + String.join(", ", routes.bypassing()) + " go straight to PostgreSQL,"
                    + " outside the fleet's budget. To lead them through a proxy, set PGBOUNCER_URLS=\""
                    + String.join(" ", buildpack.urlVariables()) + " " + String.join(" ", routes.bypassing()) + "\"");
        }
        notices.forEach(LOG::warn);
    }

    private void lead(ProxiedUrls route, String address, List<String> command, Map<String, String> variables) {
        for (ApplicationUrl url : route.urls()) {
            String rewritten = buildpack.adjust(route.forCommand(url, address)).text();
            variables.put(url.variable, rewritten);
            if (buildpack.urlVariables().contains(url.variable)) {
                variables.put(url.variable + "_PGBOUNCER", rewritten);
            }
            // A shell expands $DATABASE_URL on the command line before exec runs.
            Pattern expanded = Pattern.compile(
                    Pattern.quote(environment.getOrDefault(url.variable, "").strip()) + "(?=[\\s'\"]|$)");
            if (!route.inventsPassword()) {
                command.replaceAll(
                        argument -> expanded.matcher(argument).replaceAll(Matcher.quoteReplacement(rewritten)));
            } else if (command.stream().anyMatch(expanded.asPredicate())) {
                // The process list would show the password that guards the port.
                notices.add(
                        "the command line has the value of " + url.variable + ", which leads straight to PostgreSQL."
                                + " Have the command read the variable, as in: sh -c 'psql \"$" + url.variable + "\"'");
            }
        }
        LOG.info(
                "{} {} through {}",
                route.urls().stream().map(url -> url.variable).collect(Collectors.joining(", ")),
                route.urls().size() == 1 ? "leads" : "lead",
                address);
    }

    private ProxyConfig configure(String variable, DatabaseUrl url) throws IOException {
        String text = UrlText.of(url.withLogin(url.user(), null).toString())
                .with("password", Objects.requireNonNull(url.password()))
                .text();
        List<Preset> presets = new ArrayList<>(List.of(
                new Preset("database.url", text, variable),
                new Preset("fleet.budget", "auto", ORIGIN),
                new Preset("proxy.listen", "127.0.0.1:0", ORIGIN),
                new Preset("proxy.threads", "1", ORIGIN)));
        presets.addAll(buildpack.presets());
        Map<String, String> settings = new HashMap<>(environment);
        // The URL has all that libpq would take from the environment.
        settings.keySet().removeIf(name -> !name.startsWith("HEADROOM_"));
        Configuration configuration = Configuration.load(null, presets, settings, overrides);
        InetSocketAddress http = configuration.proxy().http().listen();
        if (http != null && http.getPort() != 0 && !proxies.isEmpty()) {
            // Each proxy has figures of its own, so each takes the next port.
            List<String> moved = new ArrayList<>(overrides);
            moved.add("http.listen="
                    + NetUtil.toSocketAddressString(
                            http.getAddress().getHostAddress(), http.getPort() + proxies.size()));
            configuration = Configuration.load(null, presets, settings, moved);
        }
        ProxyConfig config = configuration.proxy();
        if (config.process().pidFile() != null || config.process().user() != null) {
            throw new SettingsException("proxy.pidfile and proxy.user are for headroom serve, and not for exec.");
        }
        if (config.listen().isEmpty()) {
            throw new SettingsException("proxy.listen is empty, and exec needs an address to give to the command.");
        }
        notices.addAll(configuration.notices());
        Log.configure(config.log());
        return config;
    }

    private static String address(Proxy proxy) {
        InetSocketAddress bound = proxy.addresses().get(0);
        return NetUtil.toSocketAddressString(
                bound.getAddress().isAnyLocalAddress()
                        ? new InetSocketAddress(InetAddress.getLoopbackAddress(), bound.getPort())
                        : bound);
    }

    /** Transactions of processes that the command has left behind may still finish. */
    @Override
    public void close() throws IOException {
        proxies.forEach(proxy -> proxy.shutdown(Shutdown.DRAIN));
        proxies.forEach(Proxy::close);
        if (node != null) {
            node.close();
        }
    }
}
