package dev.headroom.spring;

import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * The tenant whose database the {@code DataSource} reaches on this thread. Outside any scope it is the default one,
 * unless the thread is <em>stray</em>: it may be doing a named tenant's work, and has not been told whose.
 */
public final class CurrentTenant {
    private static final State STRAY = new State(null, false, true);

    /** A new thread takes on no tenant, not even the default one: it may belong to a pool and go on to work for others. */
    private static final ThreadLocal<@Nullable State> STATE = new InheritableThreadLocal<>() {
        @Override
        protected @Nullable State childValue(@Nullable State parent) {
            return parent == null ? null : STRAY;
        }
    };

    private static volatile boolean anyNamed;

    /** @param background whether this is due work, all of which draws on the whole pool */
    private record State(@Nullable String name, boolean background, boolean stray) {}

    /** Closing it brings back the tenant that was current before. */
    public interface Scope extends AutoCloseable {
        @Override
        void close();
    }

    private CurrentTenant() {}

    /** Empty for the default tenant. */
    public static Optional<String> name() {
        return Optional.ofNullable(nameOrNull());
    }

    /**
     * Makes a tenant current on this thread, for a {@code try} block.
     *
     * @param name null for the default tenant
     * @throws IllegalStateException inside another tenant's transaction or open {@code EntityManager}, whose connection
     *     and entities would go on being used
     */
    public static Scope enter(@Nullable String name) {
        return enter(new State(name, isBackground(), false));
    }

    /** A task that runs as the tenant that is current now, on whichever thread it is given to. */
    public static Runnable carry(Runnable task) {
        State state = new State(nameOrNull(), isBackground(), isStray());
        return () -> {
            try (Scope scope = enter(state)) {
                task.run();
            }
        };
    }

    static Scope enterForDueWork(@Nullable String name) {
        return enter(new State(name, true, false));
    }

    static @Nullable String nameOrNull() {
        State state = STATE.get();
        return state == null ? null : state.name();
    }

    /** For the thread of a request, which the server may have started from that of another. */
    static Scope enterUnlessKnown() {
        return isUnplaced() ? enter((String) null) : () -> {};
    }

    /** Until some tenant has been named, all work is the default one's. */
    static boolean isStray() {
        return anyNamed && isUnplaced();
    }

    /** It was started by some tenant's work, or runs the parallel streams and futures of all tenants. */
    private static boolean isUnplaced() {
        State state = STATE.get();
        return state == null ? ForkJoinTask.getPool() == ForkJoinPool.commonPool() : state.stray();
    }

    static boolean isBackground() {
        State state = STATE.get();
        return state != null && state.background();
    }

    private static Scope enter(State state) {
        if (!Objects.equals(state.name(), nameOrNull()) && holdsResources()) {
            throw new IllegalStateException("the tenant cannot change while this thread has a transaction or an open"
                    + " EntityManager; change it outside the transaction, with spring.jpa.open-in-view=false, or on"
                    + " another thread");
        }
        if (state.name() != null && !anyNamed) {
            anyNamed = true;
        }
        State before = STATE.get();
        STATE.set(state);
        return () -> STATE.set(before);
    }

    private static boolean holdsResources() {
        return TransactionSynchronizationManager.isSynchronizationActive()
                || !TransactionSynchronizationManager.getResourceMap().isEmpty();
    }
}
