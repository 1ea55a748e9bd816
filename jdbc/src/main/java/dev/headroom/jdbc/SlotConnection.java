package dev.headroom.jdbc;

import dev.headroom.core.admission.Slot;
import dev.headroom.core.failover.NetworkTimeouts;
import dev.headroom.fleet.locator.Locators;
import dev.headroom.fleet.locator.NoServerException;
import dev.headroom.fleet.locator.ServerAssignment;
import dev.headroom.fleet.locator.ServerAssignment.Eviction;
import dev.headroom.jdbc.internal.session.Address;
import dev.headroom.jdbc.internal.session.Backend;
import dev.headroom.jdbc.internal.session.BackendSocket;
import dev.headroom.jdbc.internal.session.DriverLogin;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** One slot's connection, from before it is dialled until it is gone. Thread-safe. */
final class SlotConnection {
    final BackendSocket backendSocket = new BackendSocket();

    /** The name that has to go on standing for the socket's peer. Null where a locator sees to that. */
    final @Nullable String hostName;

    volatile boolean inUse;

    private final Slot<Backend> slot;
    private final long dialledAt = System.nanoTime();
    private volatile @Nullable ServerAssignment assignment;
    private volatile @Nullable Backend backend;
    private boolean closing;
    private boolean serverLeft;

    SlotConnection(Slot<Backend> slot, Address address) {
        this.slot = slot;
        hostName = address.needsLocator() ? null : address.servers().names();
    }

    /** Blocks until a server has been chosen, and returns the login there. */
    Address locate(Locators locators, Address login) throws NoServerException {
        ServerAssignment assigned = locators.assign(login.servers(), new DriverLogin(login), this::leaveServer);
        assignment = assigned;
        return backendSocket.aimAt(assigned.awaitServer(), login);
    }

    /** Whether the server is still of the kind that it was chosen for. */
    boolean suits(Backend opened) {
        ServerAssignment assigned = assignment;
        return assigned == null || assigned.arrived(opened.driver()::getParameterStatus);
    }

    void recheck() {
        ServerAssignment assigned = assignment;
        if (assigned != null) {
            assigned.recheck();
        }
    }

    void doubtIfSlow(long now) {
        if (backend == null && now - dialledAt >= NetworkTimeouts.CONNECTING.toNanos()) {
            recheck();
        }
    }

    boolean wasAliveSince(long time) {
        Backend opened = backend;
        return opened != null && opened.aliveAt() - time > 0;
    }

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

    /** Breaks off the dial. */
    void giveUp() {
        backendSocket.cut();
        release();
    }

    /** Blocks until the server has let it go. One that has been left may never do so, and its place is needed. */
    void close(Backend opened, Executor dials) {
        boolean waits;
        synchronized (this) {
            waits = !serverLeft;
        }
        if (waits) {
            opened.close(inUse, dials);
        } else {
            opened.cut();
            dials.execute(opened::dispose);
        }
    }

    /** New connections go to another server. */
    void leaveServer(Eviction eviction) {
        boolean unused;
        synchronized (this) {
            serverLeft = true;
            unused = closing;
        }
        if (!slot.isRetired()) {
            TenantPool.of(slot.pool()).followServer();
        }
        if (unused || eviction == Eviction.AT_ONCE) {
            cut();
        }
    }

    /** Whoever is using it gets an error. */
    void cut() {
        Backend opened = backend;
        if (opened == null) {
            backendSocket.cut();
        } else {
            opened.cut();
        }
    }

    void release() {
        ServerAssignment assigned = assignment;
        if (assigned != null) {
            assigned.release();
        }
    }
}
