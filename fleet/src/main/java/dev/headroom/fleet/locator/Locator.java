package dev.headroom.fleet.locator;

import dev.headroom.core.admission.OpenFailure;
import dev.headroom.core.failover.HostList;
import dev.headroom.core.failover.Server;
import dev.headroom.core.failover.ServerChoice;
import dev.headroom.core.failover.ServerStatus;
import dev.headroom.core.failover.SeveralPrimariesException;
import dev.headroom.fleet.locator.ServerAssignment.Eviction;
import dev.headroom.fleet.locator.ServerMonitor.Report;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Holds the {@link ServerChoice} of one host list while anybody has a {@link ServerAssignment} there. Thread-safe: its monitor guards
 * all state, and callbacks are collected under it and run outside it.
 *
 * <p>It has no login of its own. Looks use that of the latest connection to succeed, or, once that has been refused,
 * that of the latest one to ask.
 */
final class Locator {
    private static final Logger LOG = LoggerFactory.getLogger(Locator.class);

    /** The looks go on for this long after the last assignment, so that they outlast the pauses between failing connects. */
    private static final long LINGER = TimeUnit.SECONDS.toNanos(10);

    private final HostList list;
    private final Locators.Names names;
    private final Executor threads;
    private final ServerMonitor.Controls controls;
    private final BooleanSupplier followsLaterTimeline;
    private final ServerChoice choice;
    private final Map<Server, ServerMonitor> monitors = new LinkedHashMap<>();
    private final Set<ServerAssignment> waiting = new LinkedHashSet<>();
    private final Set<ServerAssignment> placed = new HashSet<>();
    private List<HostAddresses> addressesByHost = List.of();
    private volatile List<Server> chosen = List.of();
    private List<Server> conflictingPrimaries = List.of();
    private @Nullable MonitorLogin login;
    private boolean loginRefused;
    private boolean changed;

    /** The conflicting primaries, if any, as of the last warning that no server suits. Null once one does. */
    private @Nullable List<Server> conflictReported;

    private boolean closed;
    private long neededAt;
    private int turn;

    Locator(
            HostList list,
            Locators.Names names,
            Executor threads,
            ServerMonitor.Controls controls,
            BooleanSupplier followsLaterTimeline) {
        this.list = list;
        this.names = names;
        this.threads = threads;
        this.controls = controls;
        this.followsLaterTimeline = followsLaterTimeline;
        choice = new ServerChoice(list);
    }

    ServerAssignment assign(MonitorLogin own, Consumer<Eviction> holder) {
        ServerAssignment assignment = new ServerAssignment(this, own, holder);
        synchronized (this) {
            login = login == null || loginRefused ? own : login;
            waiting.add(assignment);
        }
        advance();
        return assignment;
    }

    /** @param standby null if the server is too old to report it */
    synchronized boolean arrived(ServerAssignment assignment, @Nullable String standby, boolean readOnly) {
        login = assignment.login;
        loginRefused = false;
        Server server = Objects.requireNonNull(assignment.server);
        return assignment.eviction == null
                && (standby == null || choice.admits(server, standby.equals("on"), readOnly));
    }

    synchronized void recheck(ServerAssignment assignment) {
        if (assignment.server != null) {
            choice.recheck(assignment.server);
        }
    }

    synchronized void release(ServerAssignment assignment) {
        waiting.remove(assignment);
        placed.remove(assignment);
    }

    /** Null unless just one server has been chosen. Takes no lock. */
    @Nullable
    Server primary() {
        List<Server> servers = chosen;
        return servers.size() == 1 ? servers.get(0) : null;
    }

    /** Of each server, in order. Null for one that is down. */
    synchronized Map<Server, @Nullable ServerStatus> statuses() {
        Map<Server, @Nullable ServerStatus> statuses = new LinkedHashMap<>();
        monitors.keySet().forEach(server -> statuses.put(server, choice.statusOf(server)));
        return statuses;
    }

    /** What the last look at a server found. Empty before the first. */
    synchronized String reportOn(Server server) {
        ServerMonitor monitor = monitors.get(server);
        return monitor == null || monitor.latest == null ? "" : "it " + monitor.latest;
    }

    void advance() {
        List<Runnable> callbacks = new ArrayList<>();
        synchronized (this) {
            long now = System.nanoTime();
            if (!waiting.isEmpty() || !placed.isEmpty()) {
                neededAt = now;
            }
            if (closed) {
                waiting.forEach(assignment -> callbacks.add(assignment::release));
            } else if (login != null && now - neededAt < LINGER) {
                startLooks(login, now);
                decide(callbacks, now);
            } else if (!addressesByHost.isEmpty()) {
                rest();
            }
        }
        callbacks.forEach(Runnable::run);
    }

    /** Those who wait are turned away, now and later. */
    void close() {
        synchronized (this) {
            closed = true;
            rest();
        }
        advance();
    }

    /** Only the choice's memory of timelines stays. */
    private void rest() {
        addressesByHost = List.of();
        login = null;
        setCandidates(List.of());
        chosen = choice.choose(System.nanoTime());
    }

    private void startLooks(MonitorLogin with, long now) {
        if (addressesByHost.isEmpty()) {
            addressesByHost = list.hosts().stream()
                    .map(host -> new HostAddresses(host, names, now))
                    .toList();
        }
        List<List<Server>> found = addressesByHost.stream()
                .map(host -> host.servers(chosen.isEmpty() || choice.hasDoubts(), now))
                .toList();
        if (!found.contains(List.<Server>of())) {
            setCandidates(found.stream().flatMap(List::stream).toList());
        }
        for (Server server : choice.startLooks(now)) {
            ServerMonitor monitor = Objects.requireNonNull(monitors.get(server));
            threads.execute(() -> reported(monitor, monitor.look(with)));
        }
    }

    private void setCandidates(List<Server> servers) {
        choice.setCandidates(servers);
        for (ServerMonitor monitor : List.copyOf(monitors.values())) {
            if (!servers.contains(monitor.server)) {
                monitors.remove(monitor.server);
                threads.execute(monitor::close);
            }
        }
        servers.forEach(server -> monitors.computeIfAbsent(server, unused -> new ServerMonitor(server, controls)));
    }

    private void reported(ServerMonitor monitor, Report report) {
        synchronized (this) {
            if (monitors.get(monitor.server) != monitor) {
                return;
            }
            changed |= !Objects.equals(report.status(), choice.statusOf(monitor.server));
            monitor.latest = report;
            if (report.isRefusal()) {
                loginRefused |= report.login().equals(login);
                choice.sawNothing(monitor.server, System.nanoTime());
            } else {
                choice.saw(monitor.server, report.status(), System.nanoTime());
            }
        }
        advance();
    }

    private void decide(List<Runnable> callbacks, long now) {
        List<Server> before = chosen;
        List<Server> conflictingBefore = conflictingPrimaries;
        choice.followLaterTimeline(followsLaterTimeline.getAsBoolean());
        chosen = choice.choose(now);
        conflictingPrimaries = choice.conflictingPrimaries(now);
        if (!chosen.isEmpty() && !chosen.equals(before)) {
            conflictReported = null;
            LOG.info("New connections go to {}: {}", chosen, describe());
        }
        if (changed || !chosen.equals(before) || !conflictingPrimaries.equals(conflictingBefore)) {
            changed = false;
            placed.forEach(assignment -> evictIfDue(assignment, callbacks));
        }
        if (!chosen.isEmpty()) {
            waiting.forEach(assignment -> place(assignment, callbacks));
            waiting.clear();
        } else if (choice.hasFailed(now)) {
            if (!conflictingPrimaries.equals(conflictReported)) {
                conflictReported = conflictingPrimaries;
                LOG.warn("Requests wait, as {}", noneSuits());
            }
            waiting.forEach(assignment -> turnAway(assignment, callbacks));
            waiting.clear();
        }
    }

    private void place(ServerAssignment assignment, List<Runnable> callbacks) {
        Server server = chosen.get(Math.floorMod(turn++, chosen.size()));
        assignment.server = server;
        assignment.status = choice.statusOf(server);
        placed.add(assignment);
        callbacks.add(() -> assignment.outcome.complete(server));
    }

    private void evictIfDue(ServerAssignment assignment, List<Runnable> callbacks) {
        Server server = Objects.requireNonNull(assignment.server);
        if (conflictingPrimaries.contains(server) || choice.isAbandoned(server)) {
            ServerStatus found = assignment.status;
            Eviction eviction = conflictingPrimaries.contains(server) || (found != null && choice.isSuperseded(found))
                    ? Eviction.AT_ONCE
                    : Eviction.AFTER_USE;
            if (eviction != assignment.eviction && assignment.eviction != Eviction.AT_ONCE) {
                assignment.eviction = eviction;
                callbacks.add(() -> assignment.holder.accept(eviction));
            }
        }
    }

    /** A refusal is final unless a server that is out of reach may be the one that is wanted. */
    private void turnAway(ServerAssignment assignment, List<Runnable> callbacks) {
        boolean allAnswer = monitors.values().stream()
                .allMatch(monitor -> monitor.latest != null && monitor.latest.kind() != OpenFailure.UNREACHABLE);
        NoServerException failure = new NoServerException(
                OpenFailure.UNREACHABLE,
                noneSuits(),
                conflictingPrimaries.isEmpty() ? null : new SeveralPrimariesException(conflictingPrimaries));
        for (ServerMonitor monitor : monitors.values()) {
            Report report = monitor.latest;
            IOException refusal = report == null || !report.isRefusal() ? null : report.failure();
            if (report != null && refusal != null && report.login().equals(assignment.login)) {
                boolean isFinal = choice.wasLastChosen(monitor.server) || (allAnswer && !choice.hasEverChosen());
                failure = new NoServerException(
                        isFinal ? assignment.login.kindOf(refusal) : OpenFailure.UNREACHABLE,
                        monitor.server + ": " + refusal.getMessage(),
                        refusal.getCause());
                if (isFinal) {
                    break;
                }
            }
        }
        NoServerException outcome = failure;
        callbacks.add(() -> assignment.outcome.completeExceptionally(outcome));
    }

    private String noneSuits() {
        if (!conflictingPrimaries.isEmpty()) {
            return new SeveralPrimariesException(conflictingPrimaries).getMessage() + " (" + describe()
                    + "). To choose, " + SeveralPrimariesException.REMEDY;
        }
        if (!choice.heldBack().isEmpty()) {
            return "a server that was once promoted is not used while another, which may be the primary, has not told"
                    + " what it is (" + describe() + "). Let that one accept the login, stop it, or take it off the"
                    + " list of hosts";
        }
        return "no server suits target_session_attrs=" + list.wanted() + ": " + describe();
    }

    private String describe() {
        return monitors.values().stream().map(this::describe).collect(Collectors.joining("; "));
    }

    private String describe(ServerMonitor monitor) {
        ServerStatus status = choice.statusOf(monitor.server);
        return monitor.server + " " + Objects.toString(monitor.latest, "does not answer")
                + (status != null && choice.isSuperseded(status) ? ", which a promotion has superseded" : "");
    }
}
