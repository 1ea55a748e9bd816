package dev.headroom.fleet.locator;

import dev.headroom.core.admission.OpenFailure;
import dev.headroom.core.failover.Server;
import dev.headroom.core.replicas.Replica;
import dev.headroom.core.replicas.ReplicaChoice;
import dev.headroom.core.replicas.ReplicaState;
import dev.headroom.core.replicas.ServerFacts;
import dev.headroom.core.replicas.ServerReads;
import dev.headroom.core.replicas.SessionFacts;
import dev.headroom.fleet.ControlConnection;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.LongUnaryOperator;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Asks the questions of one {@link ReplicaChoice}, with a thread and a connection for each server. It ends with its connection to the
 * primary. Thread-safe: its lock guards the choice, and callbacks are collected under it and run outside it.
 */
final class PositionWatch {
    static final String APPLICATION_NAME = "headroom positions";

    private static final Logger LOG = LoggerFactory.getLogger(PositionWatch.class);
    private static final int MOST_TRIES = 4;
    private static final long FACTS_INTERVAL = TimeUnit.SECONDS.toNanos(1);
    private static final long RETRY_PAUSE = TimeUnit.MILLISECONDS.toNanos(500);
    private static final long REFUSAL_PAUSE = TimeUnit.SECONDS.toNanos(10);

    /** Why a server cannot be asked, and when to try again. */
    record Failure(ReplicaState state, String detail, long retryAt) {
        /** @param atFirstQuestion it took the login, and has given no position since */
        static Failure of(Exception cause, MonitorLogin login, boolean atFirstQuestion) {
            boolean refused = !(cause instanceof IOException io) || login.kindOf(io) == OpenFailure.REJECTED;
            return refused && atFirstQuestion
                    ? new Failure(ReplicaState.NO_POSITIONS, firstLine(cause), System.nanoTime() + REFUSAL_PAUSE)
                    : new Failure(ReplicaState.UNREACHABLE, firstLine(cause), System.nanoTime() + RETRY_PAUSE);
        }

        private static String firstLine(Exception cause) {
            return String.valueOf(cause.getMessage()).lines().findFirst().orElse("");
        }
    }

    interface Change {
        void apply(ReplicaChoice choice, long now, List<Runnable> callbacks);
    }

    final Server primary;

    private final WatchConnection<AssignedControlConnection> connection;
    private final Executor threads;
    private final Lock lock = new ReentrantLock();
    private final Condition questionsChanged = lock.newCondition();
    private final ReplicaChoice choice;
    private final Set<Server> watched = new HashSet<>();
    private final Map<Server, Replica> replicas = new HashMap<>();
    private final Map<Server, Failure> failures = new HashMap<>();
    private final Set<String> warned = ConcurrentHashMap.newKeySet();
    private volatile SessionFacts primarySession;
    private volatile MonitorLogin login;
    private volatile boolean ended;

    /** Blocks until the primary has answered once. */
    PositionWatch(WatchConnection<AssignedControlConnection> connection, MonitorLogin login, Executor threads)
            throws IOException {
        primary = connection.get().server;

        this.connection = connection;
        this.login = login;
        this.threads = threads;
        long pageSize = PositionQueries.setUpPrimary(connection.get());
        choice = new ReplicaChoice(PositionQueries.facts(connection.get(), false), pageSize);
        primarySession = choice.primarySession();
        choice.askPrimary(System.nanoTime());
        readPosition();
    }

    /** Each connection is replaced before its next question. The replicas, and so the pools on them, stay. */
    void passTo(MonitorLogin next) {
        login = next;
    }

    /** For those who come to wait. */
    void enter(Change change) {
        apply(change, false);
    }

    private void apply(Change change, boolean answer) {
        List<Runnable> callbacks = new ArrayList<>();
        lock.lock();
        try {
            long now = System.nanoTime();
            change.apply(choice, now, callbacks);
            if (answer) {
                choice.review(now, callbacks);
            }
            if (choice.takeNews() || answer) {
                questionsChanged.signalAll();
            }
        } finally {
            lock.unlock();
        }
        callbacks.forEach(Runnable::run);
    }

    SessionFacts primarySession() {
        return primarySession;
    }

    /** The servers' settings are compared under one login. What that overrides, and a new connection's own does not, is compared here. */
    void confirm(Replica replica, SessionFacts found, Supplier<MonitorLogin> own, Consumer<Boolean> then) {
        List<String> hidden = found.hiddenFrom(primarySession);
        Runnable confirmServer =
                () -> enter((same, now, callbacks) -> choice.confirm(replica, found.started(), then, now, callbacks));
        if (hidden.isEmpty()) {
            confirmServer.run();
            return;
        }
        MonitorLogin tenants = own.get();
        threads.execute(() -> {
            if (primaryAgrees(replica, found, hidden, tenants)) {
                confirmServer.run();
            } else {
                then.accept(false);
            }
        });
    }

    private boolean primaryAgrees(Replica replica, SessionFacts found, List<String> settings, MonitorLogin tenants) {
        try (ControlConnection own = tenants.open(primary, APPLICATION_NAME)) {
            List<String> unlike = SessionFacts.of(own.query(SessionFacts.SQL).get(0)).settingsUnlike(found).stream()
                    .filter(settings::contains)
                    .toList();
            if (!unlike.isEmpty() && warned.add(replica.server + " " + unlike)) {
                LOG.warn(
                        "Some tenants' reads do not go to {}: it differs from the primary in {}",
                        replica,
                        String.join(", ", unlike));
            }
            return unlike.isEmpty();
        } catch (IOException | RuntimeException e) {
            LOG.debug("The settings of {} could not be compared with the primary's", replica, e);
            return false;
        }
    }

    /** Blocks until it has ended. */
    void watchPrimary() throws IOException {
        long factsAt = System.nanoTime();
        while (awaitTurn(choice::primaryDueIn)) {
            enter((same, now, callbacks) -> choice.askPrimary(now));
            boolean isNew = connection.passTo(login);
            if (isNew) {
                if (!connection.get().server.equals(primary)) {
                    throw new IOException("the primary has another address");
                }
                PositionQueries.setUpPrimary(connection.get());
            }
            if (isNew || System.nanoTime() - factsAt > FACTS_INTERVAL) {
                factsAt = System.nanoTime();
                ServerFacts facts = PositionQueries.facts(connection.get(), false);
                apply(
                        (same, now, callbacks) -> {
                            choice.primarySaid(facts);
                            primarySession = choice.primarySession();
                        },
                        true);
            }
            readPosition();
        }
    }

    private void readPosition() throws IOException {
        PositionQueries.Inserted inserted = PositionQueries.inserted(connection.get());
        apply((same, now, callbacks) -> choice.primaryAnswered(inserted.position(), inserted.snapshot(), now), true);
    }

    /** Returns false once it has ended. */
    private boolean awaitTurn(LongUnaryOperator dueIn) throws InterruptedIOException {
        lock.lock();
        try {
            for (long left = dueIn.applyAsLong(System.nanoTime());
                    left > 0 && !ended;
                    left = dueIn.applyAsLong(System.nanoTime())) {
                var unused = questionsChanged.awaitNanos(left);
            }
            return !ended;
        } catch (InterruptedException e) {
            throw new InterruptedIOException();
        } finally {
            lock.unlock();
        }
    }

    /** Ends the waits that have run out, and follows the list of standbys. */
    void tick(List<Server> standbys) {
        enter((same, now, callbacks) -> {
            failures.keySet().retainAll(standbys);
            replicas.forEach((server, replica) -> {
                // One that is silent is left to fail by itself, which tells its pools to give it up.
                if (!standbys.contains(server) && !choice.isSilent(replica, now)) {
                    choice.remove(replica, now);
                }
            });
            for (Server standby : standbys) {
                Failure failure = failures.get(standby);
                if (!ended && (failure == null || now - failure.retryAt >= 0) && watched.add(standby)) {
                    callbacks.add(() -> threads.execute(() -> watch(standby)));
                }
            }
            choice.review(now, callbacks);
        });
    }

    private void watch(Server standby) {
        Failure failure;
        boolean neverAnswered = false;
        try (WatchConnection<ControlConnection> own =
                new WatchConnection<>(login, as -> as.open(standby, APPLICATION_NAME))) {
            try {
                follow(standby, own);
            } finally {
                neverAnswered = !hasAnswered(standby);
                apply((same, now, callbacks) -> forget(standby, now), true);
            }
            failure = new Failure(
                    ReplicaState.NOT_A_STANDBY, "it is no longer a standby", System.nanoTime() + RETRY_PAUSE);
        } catch (IOException | RuntimeException e) {
            failure = Failure.of(e, login, neverAnswered);
        }
        Failure outcome = failure;
        enter((same, now, callbacks) -> {
            failures.put(standby, outcome);
            watched.remove(standby);
        });
    }

    private boolean hasAnswered(Server standby) {
        return locked(() -> Optional.ofNullable(replicas.get(standby))
                .filter(choice::hasAnswered)
                .isPresent());
    }

    private <T> T locked(Supplier<T> work) {
        lock.lock();
        try {
            return work.get();
        } finally {
            lock.unlock();
        }
    }

    private void forget(Server standby, long now) {
        Replica replica = replicas.remove(standby);
        if (replica != null) {
            choice.remove(replica, now);
        }
    }

    /** Returns when the server is no standby any more, or is no longer wanted. */
    private void follow(Server standby, WatchConnection<ControlConnection> own) throws IOException {
        setUpStandby(own.get());
        Replica replica = add(standby, pastConflicts(() -> PositionQueries.facts(own.get(), true)));
        long factsAt = System.nanoTime();
        while (awaitTurn(now -> choice.dueIn(replica, now)) && !replica.isGone()) {
            String snapshot = locked(() -> Optional.ofNullable(choice.ask(replica, System.nanoTime())))
                    .orElse(null);
            boolean isNew = own.passTo(login);
            if (isNew) {
                setUpStandby(own.get());
            }
            if (isNew || System.nanoTime() - factsAt > FACTS_INTERVAL) {
                factsAt = System.nanoTime();
                ServerFacts facts = pastConflicts(() -> PositionQueries.facts(own.get(), true));
                Set<Integer> blocked = locked(() -> choice.isStalled(replica))
                        ? pastConflicts(() -> PositionQueries.blocked(own.get()))
                        : Set.of();
                apply((same, now, callbacks) -> choice.said(replica, facts, blocked), true);
            }
            Optional<ReplicaChoice.Replayed> replayed =
                    pastConflicts(() -> PositionQueries.replayed(own.get(), snapshot));
            if (replayed.isEmpty()) {
                return;
            }
            apply((same, now, callbacks) -> choice.answered(replica, replayed.get(), now), true);
        }
    }

    private void setUpStandby(ControlConnection own) throws IOException {
        PositionQueries.setUp(own);
        pastConflicts(() -> own.query(PositionQueries.PREPARE_REPLAYED));
    }

    private interface Question<T> {
        T ask() throws IOException;
    }

    /** A standby may cancel any statement that is in the way of its replay, however short. */
    private <T> T pastConflicts(Question<T> question) throws IOException {
        for (int tries = 1; ; tries++) {
            try {
                return question.ask();
            } catch (IOException e) {
                if (tries == MOST_TRIES || login.kindOf(e) != OpenFailure.REJECTED) {
                    throw e;
                }
            }
        }
    }

    private Replica add(Server standby, ServerFacts facts) {
        return locked(() -> {
            Replica replica = choice.add(standby, facts);
            if (ended) {
                choice.remove(replica, System.nanoTime());
            }
            replicas.put(standby, replica);
            failures.remove(standby);
            return replica;
        });
    }

    /** Null if nothing is known of it. */
    @Nullable
    ServerReads describe(Server standby) {
        lock.lock();
        try {
            Replica replica = replicas.get(standby);
            Failure failure = failures.get(standby);
            if (replica != null && !replica.isGone()) {
                return choice.describe(replica, System.nanoTime());
            }
            return failure == null
                    ? null
                    : new ServerReads(
                            standby.toString(), ServerReads.Role.REPLICA, failure.state, failure.detail, null, 0, 0);
        } finally {
            lock.unlock();
        }
    }

    /** All who wait go to the primary, now and later. Its threads then close their connections. */
    void end() {
        ended = true;
        apply(ReplicaChoice::end, true);
    }
}
