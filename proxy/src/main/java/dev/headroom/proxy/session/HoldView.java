package dev.headroom.proxy.session;

import dev.headroom.doctor.sample.HeldBackend;
import dev.headroom.doctor.sample.HeldBackend.State;
import dev.headroom.proxy.config.PoolMode;
import dev.headroom.proxy.config.TenantId;
import dev.headroom.proxy.io.SocketAddresses;
import dev.headroom.proxy.pool.PooledConnection;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A client's hold on a backend, at one moment. A batch shows as its first client.
 *
 * @param user whom the client logged in as
 * @param statement null for the moment in which its backend is being made ready or cleaned up
 * @param pinnedBy the statement that is the likeliest cause of its pin, if it has one
 * @param deferrable its transaction has only read, and {@code proxy.defer_transactions} is off
 */
public record HoldView(
        TenantId tenant,
        long clientId,
        String user,
        String address,
        HeldBackend holder,
        @Nullable StatementView statement,
        @Nullable StatementView pinnedBy,
        boolean deferrable) {
    /** Called on the backend's loop. */
    public static Optional<HoldView> of(PooledConnection pooled) {
        Backend backend = (Backend) pooled;
        Session client = backend.client();
        if (client == null || client.isClosed() || !backend.isUsable()) {
            return Optional.empty();
        }
        StatementView statement = client.queries.view();
        HeldBackend holder = new HeldBackend(
                backend.pid,
                backend.login().target().role(),
                SocketStatus.of(backend).applicationName(),
                state(backend, client),
                since(client.counters.quietSince()),
                since(backend.usedAt()),
                backend.lease.pins().stream()
                        .sorted()
                        .map(pin -> pin.name().toLowerCase(Locale.ROOT))
                        .toList(),
                null);
        return Optional.of(new HoldView(
                backend.tenant.id,
                client.connection.id,
                client.connection.user,
                SocketAddresses.host(client.link.addresses.remoteAddress()),
                holder,
                statement,
                client.queries.pinView(),
                client.queries.hasOnlyRead()
                        && holder.state() == State.IDLE_IN_TRANSACTION
                        && client.mode == PoolMode.TRANSACTION
                        && holder.pins().isEmpty()
                        && !client.config().backends().deferTransactions()));
    }

    /** Since it got the backend. */
    public Duration held() {
        return holder.held();
    }

    private static Duration since(long nanoTime) {
        return Duration.ofNanos(Math.max(0, System.nanoTime() - nanoTime));
    }

    private static State state(Backend backend, Session client) {
        return switch (TimeoutCheck.phase(client)) {
            case IDLE_IN_TRANSACTION -> State.IDLE_IN_TRANSACTION;
            // With no pin, the backend is being looked over on its way back to the pool.
            case IDLE -> backend.lease.pins().isEmpty() ? State.RUNNING : State.PINNED;
            case RUNNING, WAITING -> State.RUNNING;
        };
    }
}
