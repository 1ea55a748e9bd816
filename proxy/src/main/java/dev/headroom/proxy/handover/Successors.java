package dev.headroom.proxy.handover;

import dev.headroom.proxy.admin.OperatorHolds;
import dev.headroom.proxy.handover.Message.Client;
import dev.headroom.proxy.handover.Message.Hello;
import dev.headroom.proxy.handover.Message.Holds;
import dev.headroom.proxy.handover.Message.Listener;
import dev.headroom.proxy.handover.Message.Refused;
import dev.headroom.proxy.handover.Message.Signal;
import dev.headroom.proxy.handover.Message.Take;
import dev.headroom.proxy.handover.Message.Welcome;
import dev.headroom.proxy.io.Causes;
import dev.headroom.proxy.session.ClientConnection;
import dev.headroom.proxy.session.DepartingSession;
import dev.headroom.proxy.session.SessionSnapshot;
import dev.headroom.proxy.session.Shutdown;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This process as the older one: it gives a newer process its listening sockets and then its clients, and ends when it
 * has none left. Until then it keeps the sockets open, and takes them back if the newer process dies. It belongs to the
 * first loop, except as noted.
 */
final class Successors {
    private static final Logger LOG = LoggerFactory.getLogger(Successors.class);
    private static final int MOST_SAMPLES = 32;

    private record Successor(String name, Conversation control) {}

    private final ProxyParts parts;
    private final Supplier<List<String>> older;
    private final Relays relays = new Relays();
    private final Departures departures;

    /** The one that replaced this process, then the one that replaced that, and so on. Clients go to the last. */
    private final ArrayDeque<Successor> line = new ArrayDeque<>();

    /** The process that has been given the listening sockets, for as long as this one would take them back. */
    private @Nullable Conversation heir;

    private boolean ticking;
    private long takenAt;
    private long timeoutNanos;

    // Any thread may read these.
    private volatile boolean complete;
    private volatile boolean ending;
    private volatile long endsAt;

    Successors(ProxyParts parts, Supplier<List<String>> older) {
        this.parts = parts;
        this.older = older;
        departures = new Departures(parts, relays);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A failure ends the conversation.
    void greet(Conversation control, Hello hello) {
        Refused refusal = refusal(hello);
        if (refusal != null) {
            LOG.warn("cannot hand over to a new process: {}", refusal.reason());
            control.send(refusal);
            control.end();
            return;
        }
        heir = control;
        // Each that is relayed takes a second descriptor here.
        parts.worker()
                .execute(() -> parts.makeRoomFor((int) parts.clients().all().stream()
                        .filter(client -> client.link.isEncrypted())
                        .count()));
        control.on(message -> received(control, message), () -> lost(control));
        List<CompletableFuture<?>> steps = new ArrayList<>();
        parts.loops().listeners.share().forEach((name, descriptor) -> steps.add(pass(hello.name(), name, descriptor)));
        List<Client> samples = Collections.synchronizedList(new ArrayList<>());
        inUse().forEach(client ->
                steps.add(CompletableFuture.runAsync(() -> sample(client, samples), client.link::execute)));
        CompletableFuture.allOf(steps.toArray(CompletableFuture[]::new))
                .whenComplete((done, problem) -> parts.loop()
                        .execute(() -> control.send(
                                problem == null
                                        ? new Welcome(
                                                older.get(),
                                                List.copyOf(samples),
                                                parts.clients().countOutsideConsole(),
                                                parts.tenants().admission.connections())
                                        : new Refused(Causes.describe(problem), true))));
    }

    private @Nullable Refused refusal(Hello hello) {
        if (hello.version() != Message.VERSION) {
            return new Refused(
                    "the running process has version %d of the hand-over, and the new one version %d"
                            .formatted(Message.VERSION, hello.version()),
                    false);
        }
        if (heir != null || !line.isEmpty()) {
            return new Refused("another process is taking over already", true);
        }
        return parts.admin().shutdown.hasBegun() ? new Refused("the running process is shutting down", false) : null;
    }

    /** The receiver hangs up once it has the socket. */
    private CompletableFuture<?> pass(String successor, String name, int descriptor) {
        CompletableFuture<Void> passed = new CompletableFuture<>();
        try {
            new Conversation(parts.sockets().connect(parts.loop(), successor, descriptor))
                    .on(message -> {}, () -> passed.complete(null))
                    .send(new Listener(name));
        } catch (IOException e) {
            passed.completeExceptionally(e);
        }
        return passed;
    }

    /** One client for each database that has backends and is not paused, and each of its users. */
    private List<ClientConnection> inUse() {
        OperatorHolds holds = OperatorHolds.of(parts.admin());
        Set<String> databases = parts.tenants().pools().stream()
                .filter(pool -> !pool.backends().isEmpty())
                .map(pool -> pool.tenant.id.database())
                .filter(database -> !holds.pauses(database))
                .collect(Collectors.toSet());
        Map<String, Map<String, ClientConnection>> byLogin = new HashMap<>();
        for (ClientConnection client : parts.clients().all()) {
            if (databases.contains(client.database)) {
                byLogin.computeIfAbsent(client.database, unused -> new HashMap<>())
                        .putIfAbsent(client.user, client);
            }
        }
        return byLogin.values().stream()
                .flatMap(users -> users.values().stream())
                .limit(MOST_SAMPLES)
                .toList();
    }

    private void sample(ClientConnection client, List<Client> samples) {
        SessionSnapshot snapshot = client.hasLeft() ? null : DepartingSession.sample(client);
        Client sample = snapshot == null ? null : Departure.describe(parts, client, snapshot.forRehearsal());
        if (sample != null) {
            samples.add(sample);
        }
    }

    /** Also the first message of a process that has replaced this one's successor. */
    void received(Conversation control, Message message) {
        if (message instanceof Take take && (control == heir || !line.isEmpty())) {
            control.on(next -> received(control, next), () -> lost(control));
            take(control, take);
        } else if (message == Signal.READY && control == heir) {
            parts.clients().all().stream()
                    .filter(client -> client.console)
                    .forEach(console -> console.link.execute(() -> Departures.closeConsole(console)));
            control.send(new Holds(OperatorHolds.of(parts.admin())));
        } else if (message == Signal.STOPPING && !line.isEmpty()) {
            if (line.getLast().control == control) {
                heir = null;
                end("the process that replaced this one is stopping");
            }
        } else {
            control.end();
            lost(control);
        }
    }

    private void take(Conversation control, Take take) {
        boolean direct = control == heir;
        line.add(new Successor(take.name(), control));
        if (direct) {
            takenAt = System.nanoTime();
            timeoutNanos = TimeUnit.MILLISECONDS.toNanos(take.timeoutMillis());
        } else {
            heir = null;
        }
        LOG.info("handing clients over to process {}", take.pid());
        parts.worker().execute(() -> {
            if (direct) {
                parts.loops().listeners.pause(take.listeners());
                parts.lifecycle().replacedBy(take.pid());
            } else {
                parts.loops().listeners.closeAll();
            }
            parts.loop().execute(() -> {
                control.send(Signal.YES);
                follow();
            });
        });
    }

    private void lost(Conversation control) {
        line.removeIf(successor -> successor.control == control);
        if (control == heir) {
            heir = null;
            if (!parts.admin().shutdown.hasBegun()) {
                LOG.warn("the process that was to replace this one has ended, so this one goes on");
                parts.worker().execute(() -> {
                    parts.loops().listeners.resume();
                    parts.lifecycle().reinstated();
                });
            }
            takenAt = 0;
        }
        follow();
    }

    private void follow() {
        departures.sendTo(line.isEmpty() ? null : line.getLast().name);
        if (!ticking) {
            ticking = true;
            parts.loop().schedule(this::tick, Departures.TICK);
        }
    }

    private void tick() {
        ticking = takenAt != 0;
        if (!ticking) {
            return;
        }
        long now = System.nanoTime();
        parts.loop().schedule(this::tick, departures.tick(now));
        if (ending && !line.isEmpty() && relays.count() > 0) {
            // Again and again, since a client may be on its way from one successor to the next.
            line.getLast().control.send(Signal.DRAIN_RELAYED);
        } else if (timeoutNanos > 0 && now - takenAt >= timeoutNanos) {
            end("proxy.handover_timeout has passed");
        }
        if (!complete && !ending && parts.logins().haveAllLeft(takenAt, now)) {
            complete = true;
            heir = null;
            LOG.info(
                    "handed over {} clients{}",
                    departures.moved(),
                    relays.count() == 0 ? "" : ", and staying to relay the " + relays.count() + " that use TLS");
            parts.worker().execute(() -> parts.admin().shutdown.begin(Shutdown.DRAIN));
        }
    }

    private void end(String reason) {
        if (!ending) {
            LOG.info(
                    "closing {} clients between transactions: {}",
                    parts.clients().countOutsideConsole() + relays.count(),
                    reason);
            endRelays(Shutdown.DRAIN);
            parts.worker().execute(() -> parts.admin().shutdown.begin(Shutdown.DRAIN));
        }
    }

    /** From any thread. */
    synchronized void endRelays(Shutdown form) {
        if (!ending || form == Shutdown.IMMEDIATE) {
            endsAt = System.nanoTime()
                    + (form == Shutdown.IMMEDIATE
                            ? 0
                            : parts.admin().shutdown.drainDeadline().toNanos());
            ending = true;
        }
    }

    /** Whether all that was left to do has been done, and nobody has asked for a shutdown. From any thread. */
    boolean isOnlyRelaying() {
        return complete && !ending;
    }

    /** From any thread. */
    boolean isRelaying() {
        return relays.isBusy() && !(ending && System.nanoTime() - endsAt >= 0);
    }
}
