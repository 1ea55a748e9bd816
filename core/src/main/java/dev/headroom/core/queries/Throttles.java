package dev.headroom.core.queries;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The throttles of a process, and who holds and waits for their places. Thread-safe. A request that matches none takes
 * no lock and writes nothing.
 *
 * <p>A request that matches several takes a place in all of them at once or in none. So one that waits holds nothing,
 * and holds up nobody.
 */
public final class Throttles {
    /** One throttle at one moment. The counts run from when its filter or its dry run last changed. */
    public record Status(Throttle throttle, int holding, int waiting, long matched, long delayed, long refused) {}

    /** What becomes of a request. */
    public enum Outcome {
        ADMITTED,
        WAITS,
        REFUSED,
        /** A throttle that it waited for has been replaced, so it has to enter again. */
        OUTDATED
    }

    /** One throttle's places. Guarded by the lock. */
    private static final class Places {
        volatile Throttle throttle;
        final Set<Ticket> waiters = new LinkedHashSet<>();
        int holding;
        long matched;
        long delayed;
        long refused;
        boolean removed;

        Places(Throttle throttle) {
            this.throttle = throttle;
        }

        boolean isFull() {
            return holding >= throttle.maxConnections();
        }

        boolean isEnforced() {
            return !removed && !throttle.dryRun();
        }
    }

    /** One client's places, or its wait for them. Only that client's thread passes it in. */
    public static final class Ticket {
        private final List<Places> places = new ArrayList<>(1);
        private final Runnable decided;
        private Outcome outcome = Outcome.ADMITTED;
        private @Nullable Status obstacle;

        /** @param decided runs when a wait has ended, on any thread and under no lock */
        public Ticket(Runnable decided) {
            this.decided = decided;
        }

        /** Whether it neither holds nor waits for a place. */
        public boolean isUnused() {
            return places.isEmpty();
        }
    }

    private volatile List<Places> all = List.of();

    private volatile boolean empty = true;

    public boolean isEmpty() {
        return empty;
    }

    public boolean anyMatches(Caller caller, Query query, Tags tags) {
        List<Places> current = all;
        for (int i = 0; i < current.size(); i++) {
            if (current.get(i).throttle.filter().matches(caller, query, tags)) {
                return true;
            }
        }
        return false;
    }

    /** For the start of a transaction. Whatever the outcome, the ticket has to be {@linkplain #release released}. */
    public synchronized Outcome enter(Ticket ticket, Caller caller, Query query, Tags tags) {
        for (int i = 0; i < all.size(); i++) {
            Places places = all.get(i);
            if (places.throttle.filter().matches(caller, query, tags)) {
                ticket.places.add(places);
                places.matched++;
                places.delayed += places.isFull() && places.throttle.maxConnections() > 0 ? 1 : 0;
                places.refused += places.throttle.dryRun() && places.throttle.maxConnections() == 0 ? 1 : 0;
            }
        }
        ticket.outcome = Outcome.WAITS;
        if (!decide(ticket)) {
            ticket.places.forEach(places -> places.waiters.add(ticket));
        }
        return ticket.outcome;
    }

    /** Whether {@link #enter} would admit it now. */
    public synchronized boolean hasRoom(Caller caller, Query query, Tags tags) {
        return all.stream()
                .noneMatch(places -> places.isEnforced()
                        && places.isFull()
                        && places.throttle.filter().matches(caller, query, tags));
    }

    /** For a client that has its connection already. It counts against the limits, and never waits. */
    public synchronized void occupy(Ticket ticket, Caller caller, Query query, Tags tags) {
        for (int i = 0; i < all.size(); i++) {
            Places places = all.get(i);
            if (places.throttle.filter().matches(caller, query, tags) && !ticket.places.contains(places)) {
                ticket.places.add(places);
                places.holding++;
            }
        }
    }

    /** Returns false if the waiter has to go on waiting. */
    private boolean decide(Ticket waiter) {
        Places obstacle = obstacleOf(waiter);
        if (obstacle == null) {
            endWait(waiter, Outcome.ADMITTED);
            waiter.places.forEach(places -> places.holding++);
        } else if (obstacle.throttle.maxConnections() == 0) {
            refuse(waiter, obstacle);
        }
        return waiter.outcome != Outcome.WAITS;
    }

    /** One that refuses outright, or else any that is full. */
    private static @Nullable Places obstacleOf(Ticket waiter) {
        Places obstacle = null;
        for (int i = 0; i < waiter.places.size(); i++) {
            Places places = waiter.places.get(i);
            if (places.isEnforced() && places.isFull() && (obstacle == null || places.throttle.maxConnections() == 0)) {
                obstacle = places;
            }
        }
        return obstacle;
    }

    private static void refuse(Ticket waiter, Places obstacle) {
        endWait(waiter, Outcome.REFUSED);
        obstacle.refused++;
        waiter.obstacle = statusOf(obstacle);
    }

    private static void endWait(Ticket waiter, Outcome outcome) {
        waiter.outcome = outcome;
        for (int i = 0; i < waiter.places.size(); i++) {
            waiter.places.get(i).waiters.remove(waiter);
        }
    }

    public synchronized Outcome outcome(Ticket ticket) {
        return ticket.outcome;
    }

    /** The deadline has passed. It is refused, unless it has just been admitted. */
    public synchronized void expire(Ticket ticket) {
        if (ticket.outcome == Outcome.WAITS) {
            refuse(ticket, requireNonNull(obstacleOf(ticket)));
        }
    }

    /** The throttle that refused it, as it was then. */
    public synchronized Status obstacle(Ticket refused) {
        return requireNonNull(refused.obstacle);
    }

    /** Gives up its places or its wait. */
    public void release(Ticket ticket) {
        List<Ticket> woken = List.of();
        synchronized (this) {
            boolean held = ticket.outcome == Outcome.ADMITTED;
            endWait(ticket, Outcome.ADMITTED);
            for (int i = 0; held && i < ticket.places.size(); i++) {
                ticket.places.get(i).holding--;
            }
            for (int i = 0; held && i < ticket.places.size(); i++) {
                woken = admitWaiters(ticket.places.get(i), woken);
            }
            ticket.places.clear();
        }
        woken.forEach(waiter -> waiter.decided.run());
    }

    /** In the order of their arrival, past any that another throttle holds up. Returns them with the earlier ones. */
    private List<Ticket> admitWaiters(Places places, List<Ticket> earlier) {
        List<Ticket> woken = earlier;
        while (!places.waiters.isEmpty() && !places.isFull()) {
            Optional<Ticket> next = places.waiters.stream()
                    .filter(waiter -> obstacleOf(waiter) == null)
                    .findFirst();
            if (next.isEmpty()) {
                break;
            }
            decide(next.get());
            woken = woken.isEmpty() ? new ArrayList<>() : woken;
            woken.add(next.get());
        }
        return woken;
    }

    /** Adds one, or replaces the one of that name. Those who hold its places keep them if only the limit changes. */
    public void put(Throttle throttle) {
        put(throttle, () -> {});
    }

    /** The same. Those who waited for the old one enter again only after {@code countHolders} has had the new one {@linkplain #occupy occupied}. */
    public void put(Throttle throttle, Runnable countHolders) {
        change(throttle.name(), throttle, countHolders);
    }

    /** Returns false if there is none of that name. Its waiters go ahead. */
    public boolean remove(String name) {
        return change(name, null, () -> {});
    }

    private boolean change(String name, @Nullable Throttle next, Runnable beforeWaking) {
        List<Ticket> woken = new ArrayList<>();
        Places old;
        synchronized (this) {
            old = find(name);
            if (old != null
                    && next != null
                    && old.throttle.filter().equals(next.filter())
                    && old.throttle.dryRun() == next.dryRun()) {
                old.throttle = next;
            } else {
                List<Places> changed = new ArrayList<>(all);
                if (old != null) {
                    old.removed = true;
                    changed.remove(old);
                }
                if (next != null) {
                    changed.add(new Places(next));
                }
                all = List.copyOf(changed);
                empty = changed.isEmpty();
            }
            if (old != null && old.removed && next != null) {
                woken.addAll(old.waiters);
                woken.forEach(waiter -> endWait(waiter, Outcome.OUTDATED));
            } else if (old != null) {
                List.copyOf(old.waiters).stream().filter(this::decide).forEach(woken::add);
            }
        }
        beforeWaking.run();
        woken.forEach(waiter -> waiter.decided.run());
        return old != null;
    }

    private @Nullable Places find(String name) {
        return all.stream()
                .filter(places -> places.throttle.name().equals(name))
                .findFirst()
                .orElse(null);
    }

    public @Nullable Throttle get(String name) {
        Places places = find(name);
        return places == null ? null : places.throttle;
    }

    /** By name. */
    public synchronized List<Status> statuses() {
        return all.stream()
                .map(Throttles::statusOf)
                .sorted(Comparator.comparing(status -> status.throttle().name()))
                .toList();
    }

    private static Status statusOf(Places places) {
        return new Status(
                places.throttle, places.holding, places.waiters.size(), places.matched, places.delayed, places.refused);
    }
}
