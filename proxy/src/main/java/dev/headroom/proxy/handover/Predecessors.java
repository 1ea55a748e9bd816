package dev.headroom.proxy.handover;

import static java.util.Objects.requireNonNull;

import dev.headroom.proxy.handover.Message.Hello;
import dev.headroom.proxy.handover.Message.Holds;
import dev.headroom.proxy.handover.Message.Refused;
import dev.headroom.proxy.handover.Message.Signal;
import dev.headroom.proxy.handover.Message.Take;
import dev.headroom.proxy.handover.Message.Welcome;
import dev.headroom.proxy.io.Causes;
import dev.headroom.proxy.io.Listeners;
import dev.headroom.proxy.io.SocketAddresses;
import dev.headroom.proxy.session.ClientConnection;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This process as the newer one: it asks the running process for its sockets and clients, and stays in touch with each
 * older process until that has ended. The start's thread calls it, and its state belongs to the first loop.
 */
final class Predecessors {
    private static final Logger LOG = LoggerFactory.getLogger(Predecessors.class);
    private static final long PATIENCE_SECONDS = 30;

    private final ProxyParts parts;

    /** By name. */
    private final Map<String, Conversation> controls = new LinkedHashMap<>();

    private @Nullable String direct;
    private List<String> older = List.of();

    Predecessors(ProxyParts parts) {
        this.parts = parts;
    }

    /** Gets the listening sockets, and readies this process for the load. Returns why not, or null. */
    @Nullable
    String approach(String name) throws IOException {
        Message answer;
        try {
            answer = ask(name, new Hello(Message.VERSION, parts.name()));
        } catch (ConnectException e) {
            return "it has no socket for that, as a release that cannot hand over has none";
        } catch (InterruptedIOException e) {
            throw e;
        } catch (IOException e) {
            return Causes.describe(e);
        }
        if (answer instanceof Welcome welcome) {
            direct = name;
            older = welcome.older();

            parts.makeRoomFor(welcome.clients() + welcome.backends());
            Rehearsal.run(parts, welcome);
            return null;
        }
        if (answer instanceof Refused refused && refused.busy()) {
            throw new IOException("cannot take over: " + refused.reason());
        }
        return answer instanceof Refused refused ? refused.reason() : "it gave an answer that is not understood";
    }

    /** Starts accepting, and has the older processes send their clients. Returns false if there is no hand-over. */
    boolean takeOver() {
        Listeners listeners = parts.loops().listeners;
        Take take = new Take(
                parts.name(),
                ProcessHandle.current().pid(),
                listeners.inherited(),
                parts.config().get().source().handOverTimeout().toMillis());
        if (direct == null) {
            listeners.resume();
            return false;
        }
        if (askIfThere(direct, Signal.READY) instanceof Holds operators) {
            operators.holds().applyTo(parts.admin());
        }
        listeners.resume();
        // The direct one comes last. When it ends, the others must already know where their clients go.
        Stream.concat(older.stream(), Stream.of(direct)).forEach(name -> askIfThere(name, take));
        return true;
    }

    private @Nullable Message askIfThere(String name, Message question) {
        try {
            return ask(name, question);
        } catch (IOException e) {
            LOG.info("the older process @{} is handing nothing over: {}", name, Causes.describe(e));
            return null;
        }
    }

    private Message ask(String name, Message question) throws IOException {
        CompletableFuture<Message> answer = new CompletableFuture<>();
        parts.loop().execute(() -> {
            try {
                Conversation control = controls.containsKey(name) ? controls.get(name) : parts.connect(name);
                controls.put(name, control);
                control.on(
                                message -> {
                                    if (message == Signal.DRAIN_RELAYED) {
                                        drainRelayedBy(name);
                                    } else {
                                        answer.complete(message);
                                    }
                                },
                                () -> {
                                    controls.remove(name);
                                    answer.completeExceptionally(new IOException("it hung up"));
                                })
                        .send(question);
            } catch (IOException e) {
                answer.completeExceptionally(e);
            }
        });
        try {
            return answer.get(PATIENCE_SECONDS, TimeUnit.SECONDS);
        } catch (ExecutionException e) {
            throw (IOException) requireNonNull(e.getCause());
        } catch (TimeoutException e) {
            throw new InterruptedIOException(
                    "the running process has not answered within " + PATIENCE_SECONDS + " seconds");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
    }

    private void drainRelayedBy(String name) {
        for (ClientConnection client : parts.clients().all()) {
            SocketAddresses.Relayed relayed = client.link.addresses.relayed();
            if (relayed != null && relayed.by().equals(name)) {
                client.link.execute(client::drain);
            }
        }
    }

    /** Of those that are still running. Called on the first loop. */
    List<String> names() {
        return List.copyOf(controls.keySet());
    }

    /** From any thread. */
    void tellOfShutdown() {
        parts.loop().execute(() -> controls.values().forEach(control -> control.send(Signal.STOPPING)));
    }
}
