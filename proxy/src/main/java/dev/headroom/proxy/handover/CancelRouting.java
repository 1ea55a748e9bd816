package dev.headroom.proxy.handover;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.headroom.proxy.handover.Message.Cancel;
import dev.headroom.proxy.handover.Message.Signal;
import dev.headroom.proxy.login.Logins;
import dev.headroom.proxy.session.ClientConnection;
import java.io.IOException;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Takes a cancel request to its client, which may be in an older process, or on its way from there. Clients only ever move
 * to the process that accepts connections, so one that the older processes no longer have is here or arriving. It belongs
 * to the first loop.
 */
final class CancelRouting implements Logins.Cancels {
    private final ProxyParts parts;
    private final Supplier<List<String>> older;

    /** By raw key. */
    private final Map<String, CompletableFuture<Void>> arriving = new HashMap<>();

    CancelRouting(ProxyParts parts, Supplier<List<String>> older) {
        this.parts = parts;
        this.older = older;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // It cannot fail.
    void expect(String key, CompletableFuture<Void> over) {
        arriving.put(key, over);
        over.thenRun(() -> arriving.remove(key, over));
    }

    @Override
    public void cancel(byte[] key, Runnable done) {
        List<String> others = older.get();
        // A key that an older process issued may have another's peer_id in it.
        Runnable last = () -> here(key, done, () -> {
            if (!parts.dialer().peers.forward(key, done)) {
                here(key, done, done);
            }
        });
        if (others.isEmpty() || parts.clients().withKey(key) != null) {
            last.run();
        } else {
            askOlder(others.iterator(), key, done, last);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // As above.
    private void askOlder(Iterator<String> others, byte[] key, Runnable done, Runnable otherwise) {
        String raw = new String(key, ISO_8859_1);
        if (!others.hasNext()) {
            arriving.getOrDefault(raw, CompletableFuture.completedFuture(null)).thenRun(otherwise);
            return;
        }
        Runnable next = () -> askOlder(others, key, done, otherwise);
        try {
            Conversation question = parts.connect(others.next());
            question.on(
                            found -> {
                                question.end();
                                done.run();
                            },
                            next)
                    .send(new Cancel(raw));
        } catch (IOException e) {
            next.run();
        }
    }

    /** For a newer process. */
    void answer(Conversation question, Cancel cancel) {
        here(
                cancel.key().getBytes(ISO_8859_1),
                () -> parts.loop().execute(() -> {
                    question.send(Signal.YES);
                    question.end();
                }),
                question::end);
    }

    /** The first callback comes on any thread, and the second on the first loop. */
    private void here(byte[] key, Runnable done, Runnable notHere) {
        ClientConnection client = parts.clients().withKey(key);
        if (client == null) {
            notHere.run();
        } else {
            client.link.execute(() -> deliver(client, done, notHere));
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // As above.
    private void deliver(ClientConnection client, Runnable done, Runnable notHere) {
        if (client.hasLeft()) {
            parts.loop().execute(notHere);
        } else if (client.handler() instanceof Departure departure) {
            departure.outcome.thenRun(() -> deliver(client, done, notHere));
        } else {
            client.handler().cancel(done);
        }
    }
}
