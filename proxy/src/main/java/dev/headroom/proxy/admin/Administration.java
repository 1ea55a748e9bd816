package dev.headroom.proxy.admin;

import dev.headroom.doctor.sampling.QuerySource;
import dev.headroom.proxy.io.LiveConfig;
import dev.headroom.proxy.io.Loops;
import dev.headroom.proxy.login.Logins;
import dev.headroom.proxy.pool.Tenants;
import dev.headroom.proxy.server.Dialer;
import dev.headroom.proxy.session.Clients;

/** The parts of this package, put together. It starts the clock and opens the console. Any thread but an event loop may call it. */
public final class Administration {
    public final ProxyStatus status;
    public final QueryControls queries;
    public final Reloader reloader;
    public final ShutdownSequence shutdown;
    final Controls controls;
    final Shows shows;

    public Administration(
            LiveConfig config,
            Loops loops,
            Dialer dialer,
            Tenants tenants,
            Clients clients,
            Logins logins,
            Lifecycle lifecycle) {
        status = new ProxyStatus(config, dialer, tenants, clients);
        controls = new Controls(config, tenants, clients);
        reloader = new Reloader(config, tenants, clients, lifecycle);
        queries = new QueryControls(loops, tenants, clients);
        shows = new Shows(status, controls, queries);
        Housekeeping housekeeping = new Housekeeping(config, loops, tenants, clients, queries);
        shutdown = new ShutdownSequence(config, loops, tenants, clients, logins, controls, housekeeping, lifecycle);
        logins.setConsole(new Console(this));
    }

    /** Pauses or resumes all databases. Returns false if that was so already, or the proxy is shutting down. */
    public boolean setPaused(boolean paused) {
        return !shutdown.hasBegun() && (paused ? controls.pause(Scope.ALL) : controls.resume(Scope.ALL));
    }

    /** Answers the console's SHOW commands with no socket in between. */
    public QuerySource tables() {
        return text -> shows.table(CommandLine.parse(text)).toRows();
    }
}
