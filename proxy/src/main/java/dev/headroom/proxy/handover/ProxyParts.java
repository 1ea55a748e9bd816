package dev.headroom.proxy.handover;

import dev.headroom.proxy.admin.Administration;
import dev.headroom.proxy.admin.Lifecycle;
import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.io.LocalSockets;
import dev.headroom.proxy.io.Loop;
import dev.headroom.proxy.io.Loops;
import dev.headroom.proxy.login.Logins;
import dev.headroom.proxy.pool.Tenants;
import dev.headroom.proxy.server.Dialer;
import dev.headroom.proxy.session.Clients;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/** What the hand-over works with. */
public record ProxyParts(
        Supplier<ProxyConfig> config,
        Loops loops,
        LocalSockets sockets,
        Dialer dialer,
        Tenants tenants,
        Clients clients,
        Logins logins,
        Administration admin,
        Lifecycle lifecycle) {

    /** Under which this process listens for others. Empty if none may ask for its clients. */
    String name() {
        return Objects.requireNonNullElse(lifecycle.handOverName(), "");
    }

    /** Where all but a departing client's work is done. */
    Loop loop() {
        return loops.get(0);
    }

    /** Runs steps that may block, in order. */
    Executor worker() {
        return loops.workers().system();
    }

    /** For that many more clients, and their backends, within the limit on open files. Blocks. */
    void makeRoomFor(int more) {
        LocalSockets.makeRoomFor((int) Math.min(
                more + more / 8L, clients.descriptors.sockets() - clients.all().size()));
    }

    /** Called on the first loop. */
    Conversation connect(String other) throws IOException {
        return new Conversation(sockets.connect(loop(), other, -1));
    }
}
