package dev.headroom.proxy.admin;

import dev.headroom.proxy.io.Link;
import dev.headroom.proxy.io.Loop;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;

/** Work on sockets from outside the event loops: each piece runs on the loop that owns its socket. Any call may wait. */
final class LoopCalls<T> {
    private static final long PATIENCE_SECONDS = 30;

    /** A loop gets this many at a time and serves its clients in between, so that a SHOW causes no stall. */
    private static final int AT_A_TIME = 128;

    private final List<T> answers = new ArrayList<>();
    private final List<CompletableFuture<Optional<T>>> pending = new ArrayList<>();

    void ask(Link link, Supplier<Optional<T>> question) {
        pending.add(CompletableFuture.supplyAsync(question, link::execute));
        if (pending.size() == AT_A_TIME) {
            await();
        }
    }

    void tell(Link link, Runnable action) {
        ask(link, () -> {
            action.run();
            return Optional.empty();
        });
    }

    void tell(Loop loop, Runnable action) {
        pending.add(CompletableFuture.runAsync(action, loop::execute).thenApply(done -> Optional.empty()));
    }

    /** Waits for all of it, and returns the answers. */
    List<T> await() {
        try {
            for (CompletableFuture<Optional<T>> answer : pending) {
                answer.get(PATIENCE_SECONDS, TimeUnit.SECONDS).ifPresent(answers::add);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("the proxy is stopping", e);
        } catch (ExecutionException | TimeoutException e) {
            throw new IllegalStateException("an event loop did not answer", e);
        }
        pending.clear();
        return answers;
    }
}
