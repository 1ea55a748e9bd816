package dev.headroom.proxy.session;

import dev.headroom.proxy.io.Loop;
import dev.headroom.proxy.pool.ServerPool;
import dev.headroom.proxy.server.ServerLogin;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** One event loop's batches: which one a read may join, and the watch for those that stall. */
final class Batches {
    /** What the members of a batch have in common. */
    static final class Kind {
        final ServerPool server;
        final ServerLogin login;
        final SessionSettings settings;
        private final int hash;

        Kind(ServerPool server, ServerLogin login, SessionSettings settings) {
            this.server = server;
            this.login = login;
            this.settings = settings;
            hash = 31 * (31 * server.hashCode() + login.hashCode()) + settings.hashCode();
        }

        @SuppressWarnings("ReferenceEquality") // They are interned.
        boolean is(ServerPool otherServer, ServerLogin otherLogin, SessionSettings otherSettings) {
            return server == otherServer && settings == otherSettings && login == otherLogin;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Kind kind && is(kind.server, kind.login, kind.settings);
        }

        @Override
        public int hashCode() {
            return hash;
        }
    }

    private static final long WATCH_INTERVAL = TimeUnit.MILLISECONDS.toNanos(4);
    private static final long MAX_UNNOTICED_COST = TimeUnit.MILLISECONDS.toNanos(2);
    private static final long MAX_PATIENCE = TimeUnit.MILLISECONDS.toNanos(30);

    /** A batch has stalled when its oldest member has waited this many times as long as is usual just now. */
    private static final int PATIENCE_FACTOR = 4;

    final Loop loop;
    /** See {@link Tuning}. */
    final boolean always;

    private final Map<Kind, Batch> newest = new HashMap<>();
    private List<Batch> watched = new ArrayList<>();
    private long usualWait;

    Batches(Loop loop, boolean always) {
        this.loop = loop;
        this.always = always;
    }

    /** Whether a read with this history can be worth batching at all. */
    boolean suit(ReadHistory history) {
        return always || (history.isGood() && history.cost() <= Batch.MAX_COST);
    }

    /** Returns false if the read has to go by itself. Either way the session hears nothing before this returns. */
    boolean submit(Kind kind, PureRead read, long now) {
        Batch batch = newest.get(kind);
        if (batch != null && batch.hasRoom(read, now)) {
            return batch.join(read, now);
        }
        batch = new Batch(this, kind);
        newest.put(kind, batch);
        return batch.start(read, now);
    }

    /** It takes no more members. */
    void close(Kind kind, Batch batch) {
        newest.remove(kind, batch);
    }

    long usualWait() {
        return usualWait;
    }

    void answered(long waitedNanos) {
        usualWait += (Math.min(waitedNanos, MAX_PATIENCE) - usualWait) / 64;
    }

    /**
     * How much work may be put ahead of a read at no loss to it. On a server with no idle core, reads wait longer than
     * their batches explain, and fewer backends serve them faster. With one, this stays below the usual bound.
     */
    long unnoticedCost() {
        return Math.min(MAX_UNNOTICED_COST, usualWait / 2);
    }

    boolean isOverloaded() {
        return patience() > ReadHistory.QUICK_NANOS;
    }

    long patience() {
        return Math.max(ReadHistory.QUICK_NANOS, Math.min(MAX_PATIENCE, PATIENCE_FACTOR * usualWait));
    }

    /** One timer serves all batches, and only while some member is behind another. */
    void watch(Batch batch) {
        if (watched.isEmpty()) {
            loop.schedule(this::look, WATCH_INTERVAL);
        }
        watched.add(batch);
    }

    private void look() {
        List<Batch> due = watched;
        watched = new ArrayList<>();
        long now = System.nanoTime();
        due.forEach(batch -> batch.checkForStall(now));
    }
}
