package dev.headroom.proxy.relay;

import dev.headroom.core.admission.CloseReason;
import dev.headroom.core.admission.Connector;
import dev.headroom.core.admission.OpenFailure;
import dev.headroom.core.admission.Pool;
import dev.headroom.core.admission.Slot;
import dev.headroom.proxy.config.Route;
import dev.headroom.proxy.config.TenantId;
import dev.headroom.proxy.io.Loop;
import dev.headroom.proxy.state.Shape;
import dev.headroom.sql.Analysis;
import dev.headroom.sql.catalog.CatalogCache;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the proxy keeps for a tenant while its pool is loaded, and the I/O that the pool asks for. Thread-safe. */
final class Tenant implements Connector<Backend> {
    private static final Logger LOG = LoggerFactory.getLogger(Tenant.class);
    private static final long WARNING_INTERVAL = TimeUnit.SECONDS.toNanos(5);

    private static final long LONGEST_ROUND_TRIP = TimeUnit.MILLISECONDS.toNanos(5);

    final Relay relay;

    /** Its name on the server. */
    final String database;

    final PinCounts pins = new PinCounts();
    final Map<Greeting.Key, Greeting.Outcome> greetings = new ConcurrentHashMap<>();
    final AtomicReference<@Nullable Listener> listener = new AtomicReference<>();

    /** Some client has used currval or lastval. */
    volatile boolean readsSequences;

    /** Some client has done so in a later transaction than the one that advanced the sequence. */
    volatile boolean readsSequencesLater;

    /** How often a backend has been kept in case a client did. */
    final AtomicInteger sequenceTrials = new AtomicInteger();

    private final TenantId id;
    private final long salt = ThreadLocalRandom.current().nextLong();
    private final Map<Slot<Backend>, Dial> dials = new ConcurrentHashMap<>();
    private volatile CatalogCache catalog = new CatalogCache();
    private volatile Placement placement;
    private volatile long roundTrip = LONGEST_ROUND_TRIP;
    private volatile long nextWarning = System.nanoTime();

    Tenant(Relay relay, Route route, Placement placement) {
        this.relay = relay;
        id = route.tenant();
        database = route.target().database();
        this.placement = placement;
    }

    static Tenant of(Pool<Backend> pool) {
        return (Tenant) pool.connector();
    }

    CatalogCache catalog() {
        return catalog;
    }

    Shape shape(Analysis analysis, Loop loop) {
        return relay.shapes(loop).of(analysis, salt, catalog);
    }

    /** The network's part in any request's time, in nanoseconds. */
    long roundTrip() {
        return roundTrip;
    }

    Placement placement() {
        return placement;
    }

    void place(Placement loops) {
        if (!placement.fixed()) {
            placement = loops;
        }
    }

    @Override
    public void open(Slot<Backend> slot) {
        Dial dial = new Dial(this, slot);
        dials.put(slot, dial);
        dial.start();
    }

    void opened(Slot<Backend> slot, Backend backend) {
        roundTrip = Math.min(roundTrip, backend.link.connectNanos());
        slot.opened(backend, System.nanoTime());
        dials.remove(slot);
        if (slot.connectionIfOpen() != backend) {
            backend.close(CloseReason.CONNECT_TIMEOUT);
        }
    }

    void failedToOpen(Slot<Backend> slot, OpenFailure failure, Exception cause) {
        warn("cannot open a connection: " + cause.getMessage());
        dials.remove(slot);
        slot.failed(failure, cause, System.nanoTime());
    }

    @Override
    public void close(Slot<Backend> slot, CloseReason reason) {
        Dial dial = dials.get(slot);
        Backend backend = slot.connectionIfOpen();
        if (backend != null) {
            backend.link.loop().execute(() -> backend.close(reason));
        } else if (dial != null) {
            dial.loop.execute(dial::giveUp);
        }
    }

    /** Idle clients may still point here, so what is large goes now. */
    @Override
    public void unloaded() {
        catalog = new CatalogCache();
        greetings.clear();
    }

    /** For trouble that comes in floods. */
    void warn(String message) {
        long now = System.nanoTime();
        if (now - nextWarning >= 0) {
            nextWarning = now + WARNING_INTERVAL;
            LOG.warn("Tenant {}: {}", this, Relay.printable(message));
        }
    }

    @Override
    public String toString() {
        return Relay.printable(id.toString());
    }
}
