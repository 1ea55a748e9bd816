package dev.headroom.cli.sidecar;

import dev.headroom.cli.log.Log;
import dev.headroom.cli.tenants.RegistryRoutes;
import dev.headroom.core.settings.DatabaseUrl;
import dev.headroom.core.settings.SettingsException;
import dev.headroom.proxy.Proxy;
import dev.headroom.proxy.config.Configuration;
import dev.headroom.proxy.config.Preset;
import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.relay.control.Lifecycle;
import dev.headroom.proxy.relay.control.Shutdown;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A proxy for each of an application's database URLs. They share nothing, since each may name another server. */
public final class Sidecar implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Sidecar.class);
    private static final String ORIGIN = "headroom exec";

    private final Map<String, String> environment;
    private final List<String> overrides;
    private final Buildpack buildpack;
    private final Set<String> notices = new LinkedHashSet<>();
    private final Map<String, Proxy> proxies = new HashMap<>();

    public Sidecar(Map<String, String> environment, List<String> overrides) {
        this.environment = environment;
        this.overrides = overrides;
        buildpack = new Buildpack(environment);
    }

    /** Returns once every proxy is listening, having changed the command's variables to lead to them. */
    public void start(Map<String, String> variables) throws IOException {
        if (!buildpack.enabled()) {
            LOG.info("PGBOUNCER_ENABLED is off, so the command connects directly");
            return;
        }
        // The proxy holds this instance's share. A JDBC pool behind it must not ask for another.
        variables.keySet().removeIf(name -> name.startsWith("HEADROOM_FLEET_"));
        // The port is taken, and the password is none of the command's business.
        variables.keySet().removeIf(name -> name.matches("HEADROOM_HTTP_(LISTEN|USER|PASSWORD|ALLOWED_HOSTS)"));
        notices.addAll(buildpack.notices());
        for (String variable : buildpack.urlVariables()) {
            ApplicationUrl url = new ApplicationUrl(variable, environment);
            Proxy proxy = proxies.get(url.forProxy());
            if (proxy == null) {
                ProxyConfig config = configure(variable, url);
                proxy = Proxy.start(config, Lifecycle.UNWATCHED, new RegistryRoutes().follow(config));
                proxies.put(url.forProxy(), proxy);
            }
            String address = address(proxy);
            String rewritten = url.forCommand(address, buildpack.urlParameters());
            variables.put(variable, rewritten);
            variables.put(variable + "_PGBOUNCER", rewritten);
            LOG.info("{} leads through {}", variable, address);
        }
        notices.forEach(LOG::warn);
    }

    private ProxyConfig configure(String variable, ApplicationUrl url) throws IOException {
        List<Preset> presets = new ArrayList<>(List.of(
                new Preset("database.url", url.forProxy(), variable),
                new Preset("fleet.budget", "auto", ORIGIN),
                new Preset("proxy.listen", "127.0.0.1:0", ORIGIN),
                new Preset("proxy.threads", "1", ORIGIN)));
        presets.addAll(buildpack.presets());
        Map<String, String> settings = new HashMap<>(environment);
        settings.remove(DatabaseUrl.VARIABLE);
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
    public void close() {
        proxies.values().forEach(proxy -> proxy.shutdown(Shutdown.DRAIN));
        proxies.values().forEach(Proxy::close);
    }
}
