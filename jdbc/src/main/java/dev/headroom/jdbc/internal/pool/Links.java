package dev.headroom.jdbc.internal.pool;

import dev.headroom.core.admission.CloseReason;
import dev.headroom.core.admission.OpenFailure;
import dev.headroom.core.admission.Slot;
import dev.headroom.fleet.Fleet;
import dev.headroom.jdbc.internal.session.Address;
import dev.headroom.jdbc.internal.session.Backend;
import dev.headroom.jdbc.internal.session.Failures;
import dev.headroom.jdbc.internal.session.Knowledge;
import dev.headroom.jdbc.internal.session.Line;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Opens and closes the connections of all pools. Connects have threads of their own, so hung ones hold up no close. */
final class Links {
    private static final Logger LOG = LoggerFactory.getLogger(Links.class);

    private final Workers dials = new Workers("connect", 64);
    private final Workers chores = new Workers("upkeep", 16);
    private final Map<Slot<Backend>, Link> links = new ConcurrentHashMap<>();
    private final Semaphore emptied = new Semaphore(0);

    /** One slot's connection, from before it is dialled until it is gone. */
    private static final class Link {
        final Line line = new Line();
        volatile boolean inUse;
        private @Nullable Backend backend;
        private boolean closing;

        /** Returns false if it has been closed meanwhile, which leaves the closing to the caller. */
        synchronized boolean opened(Backend opened) {
            backend = opened;
            return !closing;
        }

        /** Null if it is still being dialled. */
        synchronized @Nullable Backend startClosing() {
            closing = true;
            return backend;
        }
    }

    void open(Slot<Backend> slot, Plan plan, Knowledge knowledge, @Nullable Fleet fleet) {
        Link link = new Link();
        links.put(slot, link);
        dials.run(() -> dial(slot, link, plan, knowledge, fleet));
    }

    private void dial(Slot<Backend> slot, Link link, Plan plan, Knowledge knowledge, @Nullable Fleet fleet) {
        Address login;
        try {
            login = plan.login();
        } catch (IOException | SQLException | RuntimeException | Error e) {
            // Whatever keeps the secrets may be back in a moment.
            fail(slot, OpenFailure.UNREACHABLE, new SQLException("the credentials could not be had", "08001", e));
            return;
        }
        try {
            Backend backend = Backend.open(
                    fleet == null ? login : login.withSettings(Fleet.KEEPALIVES),
                    link.line,
                    plan.defaults(),
                    knowledge);
            if (fleet != null) {
                fleet.uses(backend.driver().getQueryExecutor().getUser());
            }
            if (link.opened(backend)) {
                slot.opened(backend, System.nanoTime());
            } else {
                hangUp(slot, link, backend);
            }
        } catch (SQLException e) {
            fail(slot, Failures.kindOf(e), e);
        } catch (RuntimeException | Error e) {
            fail(slot, OpenFailure.REJECTED, new SQLException("the driver failed: " + e, "08001", e));
        }
    }

    private void fail(Slot<Backend> slot, OpenFailure kind, SQLException cause) {
        LOG.debug("Tenant \"{}\": a connect failed", slot.pool().name(), cause);
        slot.failed(kind, cause, System.nanoTime());
        forget(slot);
    }

    void close(Slot<Backend> slot, CloseReason reason) {
        Link link = links.get(slot);
        if (link == null) {
            return;
        }
        LOG.debug("Tenant \"{}\": closing a connection: {}", slot.pool().name(), reason);
        Backend backend = link.startClosing();
        if (backend == null) {
            link.line.cut();
        } else {
            chores.run(() -> hangUp(slot, link, backend));
        }
    }

    private void hangUp(Slot<Backend> slot, Link link, Backend backend) {
        try {
            backend.close(link.inUse, dials::run);
        } finally {
            slot.gone(System.nanoTime());
            forget(slot);
        }
    }

    private void forget(Slot<Backend> slot) {
        links.remove(slot);
        if (links.isEmpty() && emptied.availablePermits() == 0) {
            emptied.release();
        }
    }

    /** Closes a connection on which a statement may be running. */
    void abort(Slot<Backend> slot, CloseReason reason) {
        Link link = links.get(slot);
        if (link != null) {
            link.inUse = true;
        }
        slot.discard(reason, System.nanoTime());
    }

    void runInBackground(Runnable chore) {
        chores.run(chore);
    }

    /** Admission has been closed, so all that is not closing already is borrowed. */
    void drain(Duration grace, Duration patience) {
        if (!awaitNone(grace)) {
            LOG.warn("Cutting off {} connections that were not returned within jdbc.close_timeout", links.size());
            links.keySet().forEach(slot -> abort(slot, CloseReason.SHUTDOWN));
            if (!awaitNone(patience)) {
                links.values().forEach(link -> link.line.cut());
            }
        }
        dials.close();
        chores.close();
    }

    private boolean awaitNone(Duration timeout) {
        long deadline = System.nanoTime() + timeout.toNanos();
        try {
            while (!links.isEmpty()) {
                if (!emptied.tryAcquire(deadline - System.nanoTime(), TimeUnit.NANOSECONDS)) {
                    return false;
                }
            }
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}
