package dev.headroom.proxy.admin;

import dev.headroom.core.settings.SettingsException;
import dev.headroom.proxy.config.Configuration;
import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.io.LiveConfig;
import dev.headroom.proxy.pool.Tenants;
import dev.headroom.proxy.session.ClientConnection;
import dev.headroom.proxy.session.Clients;
import dev.headroom.proxy.tls.TlsContext;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Changes the configuration of a running proxy, one change at a time. Any thread but an event loop may call it. */
public final class Reloader {
    private static final Logger LOG = LoggerFactory.getLogger(Reloader.class);

    private final LiveConfig config;
    private final Tenants tenants;
    private final Clients clients;

    private final Lifecycle lifecycle;

    /** A key and its certificate fit only once both are set, so the first waits here for the second. */
    private final Map<String, String> heldBack = new LinkedHashMap<>();

    Reloader(LiveConfig config, Tenants tenants, Clients clients, Lifecycle lifecycle) {

        this.config = config;

        this.tenants = tenants;
        this.clients = clients;

        this.lifecycle = lifecycle;
    }

    /** Reads the files again. Returns false, having logged why, if the running configuration stays. */
    public synchronized boolean reload() {
        lifecycle.reloading();
        heldBack.clear();
        try {
            adopt(config.get().source().reload());
            LOG.info("reloaded the configuration");
            return true;
        } catch (SettingsException | IllegalArgumentException e) {
            logProblems("reload failed, keeping the running configuration", e);
        } catch (RuntimeException e) {
            // Clients are being served, so not even a bug in reading a file may end the process.
            LOG.error("reload failed", e);
        } finally {
            lifecycle.configured(config.get());
        }
        return false;
    }

    /** Reads the auth files and the certificates again, and leaves the settings as they are. */
    synchronized void takeUp(Set<Path> changed) {
        try {
            adopt(config.get().source().withAuthFilesReadAgain());
            LOG.info("took up the change in {}", changed);
        } catch (SettingsException | IllegalArgumentException e) {
            logProblems("not taking up the change in " + changed, e);
        }
    }

    private static void logProblems(String outcome, RuntimeException refusal) {
        String.valueOf(refusal.getMessage()).lines().forEach(problem -> LOG.error("{}: {}", outcome, problem));
    }

    /**
     * Changes one setting until the next reload.
     *
     * @return why a key or a certificate waits for its other half, or null if the setting has taken effect
     * @throws SettingsException if the key or the value is wrong, or the key needs a restart
     */
    synchronized @Nullable String set(String key, String value) {
        if (key.matches("(?i).*_tls_(key|cert)_file")) {
            return setHalfOfPair(key, value);
        }
        adopt(config.get().source().set(key, value));
        lifecycle.configured(config.get());
        return null;
    }

    private @Nullable String setHalfOfPair(String key, String value) {
        Configuration next = config.get().source();
        for (Map.Entry<String, String> earlier : heldBack.entrySet()) {
            next = next.set(earlier.getKey(), earlier.getValue());
        }
        try {
            adopt(next.set(key, value));
        } catch (IllegalArgumentException unusable) {
            if (!(unusable.getCause() instanceof TlsContext.KeyMismatch)) {
                throw unusable;
            }
            heldBack.put(key, value);
            LOG.warn("keeping the running certificate until its other half is set: {}", unusable.getMessage());
            return String.valueOf(unusable.getMessage());
        }
        heldBack.clear();
        lifecycle.configured(config.get());
        return null;
    }

    private void adopt(Configuration next) {
        Set<String> known = new HashSet<>(config.get().source().notices());
        switchTo(next.proxy());
        next.notices().stream().filter(known::add).forEach(LOG::warn);
    }

    /**
     * Returns once every client knows of the new configuration.
     *
     * @throws IllegalArgumentException if it cannot be used, or needs a restart; nothing has changed then
     */
    public synchronized void switchTo(ProxyConfig next) {
        ProxyConfig running = config.get();
        requireSame("proxy.listen", running.listen(), next.listen());
        requireSame("proxy.backlog", running.backlog(), next.backlog());
        requireSame("proxy.threads", running.threads(), next.threads());
        requireSame("proxy.transport", running.transport(), next.transport());
        requireSame("http.listen", running.http().listen(), next.http().listen());
        config.switchTo(next);
        tenants.reconfigured();
        clients.queries.follow(next);
        // Each client takes up the rest when it next needs a backend.
        LoopCalls<ClientConnection> visits = new LoopCalls<>();
        clients.all().forEach(client -> visits.tell(client.link, client::reconfigured));
        visits.await();
        config.tls().warnOfDates();
    }

    private static void requireSame(String setting, @Nullable Object running, @Nullable Object next) {
        if (!Objects.equals(running, next)) {
            throw new IllegalArgumentException(setting + " cannot change without a restart");
        }
    }

    /** About the dates of the certificates that are in use. */
    List<String> certificateWarnings() {
        return config.tls().dateWarnings();
    }
}
