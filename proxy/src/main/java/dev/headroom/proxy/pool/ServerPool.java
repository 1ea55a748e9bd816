package dev.headroom.proxy.pool;

import static java.util.Objects.requireNonNull;

import dev.headroom.core.admission.CloseReason;
import dev.headroom.core.admission.Connector;
import dev.headroom.core.admission.Lane;
import dev.headroom.core.admission.OpenFailure;
import dev.headroom.core.admission.Pool;
import dev.headroom.core.admission.PoolLimits;
import dev.headroom.core.admission.Refusal;
import dev.headroom.core.admission.Slot;
import dev.headroom.core.replicas.Replica;
import dev.headroom.fleet.locator.ServerAssignment.Eviction;
import dev.headroom.proxy.config.Target;
import dev.headroom.proxy.io.Link;
import dev.headroom.proxy.io.SocketAddresses;
import dev.headroom.proxy.server.LoginExchange;
import dev.headroom.proxy.server.ServerLogin;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.SqlState;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A tenant's backends on one server. It opens and closes them as the admission core's {@link Pool} asks. Thread-safe. */
public final class ServerPool implements Connector<PooledConnection> {
    private static final Logger LOG = LoggerFactory.getLogger(ServerPool.class);
    private static final long LONGEST_ROUND_TRIP = TimeUnit.MILLISECONDS.toNanos(5);

    /** How the console and the log know a backend, from before it is dialled until it is gone. */
    public record BackendId(long id, long dialledAt) {}

    public final Tenant tenant;
    public final PinCounts pins = new PinCounts();
    public final Map<Slot<PooledConnection>, BackendId> ids = new ConcurrentHashMap<>();
    final ConnectHistory connectHistory;
    /** Is offered each backend that is released. */
    volatile @Nullable MonitoringLease monitoring;
    /** When a backend was last lost. The idle ones may have gone with it. */
    volatile long lostAt = System.nanoTime() - LONGEST_ROUND_TRIP;

    private final Tenants tenants;
    private final Map<Slot<PooledConnection>, BackendOpener> openers = new ConcurrentHashMap<>();
    /** The core makes it after this object. Every thread comes here by way of {@link #of}, which sets it. */
    private @Nullable Pool<PooledConnection> pool;

    private volatile long roundTrip = LONGEST_ROUND_TRIP;

    ServerPool(Tenant tenant) {
        this.tenant = tenant;
        tenants = tenant.tenants;
        connectHistory = new ConnectHistory(tenant);
    }

    public static ServerPool of(Pool<PooledConnection> pool) {
        ServerPool server = (ServerPool) pool.connector();
        if (server.pool == null) {
            server.pool = pool;
        }
        return server;
    }

    public Pool<PooledConnection> pool() {
        return requireNonNull(pool);
    }

    public Target target() {
        return tenant.route().target();
    }

    @Override
    public Object server() {
        Replica replica = replica();
        return replica == null ? target().servers() : replica.server;
    }

    /** Null for a pool on the primary. */
    public @Nullable Replica replica() {
        return tenant.id.replica();
    }

    @Override
    public boolean isReplica() {
        return replica() != null;
    }

    /** Those that have opened and are not yet gone. */
    public List<PooledConnection> backends() {
        return ids.keySet().stream()
                .map(Slot::connectionIfOpen)
                .filter(Objects::nonNull)
                .toList();
    }

    /** The network's part in any request's time, in nanoseconds. */
    public long roundTrip() {
        return roundTrip;
    }

    void retarget() {
        roundTrip = LONGEST_ROUND_TRIP;
        pool().followServer(System.nanoTime());
        reconnect();
    }

    /** The next backend is dialled whatever has failed lately. */
    public void forgetFailures() {
        connectHistory.forgetFailures();
    }

    /** While server_login_retry holds the next dial back, a wait could only end in this error. It counts as a refusal. */
    public @Nullable ErrorResponse refuseIfFailing(ServerLogin login) {
        ConnectHistory.Failure failure = connectHistory.recentFailure(login);
        if (failure == null || !backends().isEmpty()) {
            return null;
        }
        pool().countRefusal(
                        Lane.WRITE,
                        failure.kind() == OpenFailure.REJECTED ? Refusal.Limit.REJECTED : Refusal.Limit.UNREACHABLE);
        return ErrorResponse.fatal(
                failure.cause() instanceof LoginExchange.Rejection rejection
                        ? rejection.response.code()
                        : SqlState.CONNECTION_FAILURE,
                "server login has been failing, cached error: "
                        + failure.cause().getMessage() + " (server_login_retry)");
    }

    /** Backends close as they are released, because what they were opened with or lead to has changed. */
    public void reconnect() {
        forgetFailures();
        if (pool().isLoaded()) {
            retire();
            retired().forEach(PooledConnection::outdate);
        }
    }

    /** As {@link #reconnect}, but a backend may stay with its client for as long as that likes. */
    public void retire() {
        tenant.shared.backendsRetired();
        pool().retireAll(System.nanoTime());
    }

    /** Its host's name has lost an address. */
    void leaveAddresses() {
        tenant.retarget();
        retired().forEach(backend -> backend.leaveServer(Eviction.AFTER_USE));
    }

    private Stream<PooledConnection> retired() {
        return backends().stream().filter(backend -> backend.slot.isRetired());
    }

    @Override
    public void open(Slot<PooledConnection> slot) {
        ids.put(slot, new BackendId(tenants.nextSocketId(), System.nanoTime()));
        PoolLimits limits = slot.pool().limits();
        if (limits.overflow().size() > 0 && ids.size() > limits.size()) {
            LOG.warn("Tenant {}: taking connection from reserve_pool", tenant);
        }
        BackendOpener opener = new BackendOpener(this, slot);
        openers.put(slot, opener);
        opener.start();
    }

    void opened(PooledConnection backend) {
        Target target = backend.login().target();
        Link link = backend.link;

        if (tenant.config().log().connections()) {
            LOG.info(
                    "{} at {} new connection to server (from {}) tls={}",
                    name(backend),
                    SocketAddresses.withPort(link.addresses.remoteAddress()),
                    SocketAddresses.withPort(link.addresses.localAddress()),
                    link.tlsInfo());
        }
        if (tenants.fleet != null) {
            tenants.fleet.uses(target.role());
            tenants.fleet.usesDatabase(target.database());
        }
        tenants.connectErrors.opened(tenant.id, target);
        roundTrip = Math.min(roundTrip, link.addresses.connectNanos());
        backend.slot.opened(backend, System.nanoTime());
        openers.remove(backend.slot);
        if (backend.slot.connectionIfOpen() != backend) {
            backend.close(CloseReason.CONNECT_TIMEOUT);
        }
        ReplicaPools.keepWatch(this);
    }

    void failedToOpen(Slot<PooledConnection> slot, OpenFailure failure, Exception cause) {
        tenant.warn((cause instanceof LoginExchange.Rejection ? "server login failed: FATAL " : "connect failed: ")
                + cause.getMessage());
        // A connect that a pause or a reload has cut short says nothing about the server.
        if (!slot.isRetired() && !slot.pool().isPaused()) {
            tenants.connectErrors.failed(tenant.id, ((ServerLogin) slot.key()).target(), failure, cause);
        }
        forget(slot);
        slot.failed(failure, cause, System.nanoTime());
    }

    @Override
    public void close(Slot<PooledConnection> slot, CloseReason reason) {
        BackendOpener opener = openers.get(slot);
        PooledConnection backend = slot.connectionIfOpen();
        if (backend != null) {
            backend.link.loop().execute(() -> backend.close(reason));
        } else if (opener != null) {
            opener.loop.execute(() -> opener.giveUp(reason));
        }
    }

    void closing(PooledConnection backend, CloseReason reason) {
        if (tenant.config().log().disconnections()) {
            LOG.info("{} closing because: {}", name(backend), explain(reason));
        }
    }

    private static String explain(CloseReason reason) {
        return switch (reason) {
            case IDLE -> "server idle timeout";
            case LIFETIME -> "server lifetime over";
            case BROKEN -> "the connection failed";
            case DIRTY -> "it was left in a state that no other client may see";
            case REPLACED -> "its place is needed for another role";
            case RETIRED -> "it is out of date";
            default -> reason.name().toLowerCase(Locale.ROOT).replace('_', ' ');
        };
    }

    private String name(PooledConnection backend) {
        return "backend %s(%s, pid %d)".formatted(backend.id() == 0 ? "" : backend.id() + " ", tenant, backend.pid);
    }

    /** The server has hung up. */
    void gone(Slot<PooledConnection> slot) {
        forget(slot);
        slot.gone(System.nanoTime());
    }

    private void forget(Slot<PooledConnection> slot) {
        ids.remove(slot);
        openers.remove(slot);
        connectHistory.gone(slot);
    }

    @Override
    public void unloaded() {
        tenant.unloaded();
    }
}
