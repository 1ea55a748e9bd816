package dev.headroom.proxy.server;

import dev.headroom.core.admission.OpenFailure;
import dev.headroom.core.failover.Server;
import dev.headroom.fleet.ControlConnection;
import dev.headroom.fleet.locator.MonitorLogin;
import dev.headroom.proxy.config.Target;
import java.io.IOException;
import java.util.Map;

/**
 * A login for one of the proxy's own connections.
 *
 * @param settings for the startup packet
 */
record ControlLogin(Dialer dialer, Target target, ServerSecret secret, Map<String, String> settings)
        implements MonitorLogin {
    @Override
    public ControlConnection open(Server server, String applicationName) throws IOException {
        return ControlLink.open(this, server, applicationName);
    }

    @Override
    public OpenFailure kindOf(IOException failure) {
        return LoginExchange.kindOf(failure.getCause());
    }
}
