package dev.headroom.core.credentials;

import static java.util.Objects.requireNonNull;

import dev.headroom.core.settings.PasswordSettings;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The latest password from one source. The next is fetched ahead of need and on another thread, one fetch at a time. A
 * fetch that fails or hangs leaves the last password in use, since only the server can say that it has expired.
 * Thread-safe.
 */
public final class FetchedPassword {
    /** A command that has failed, or has been run for a rejection, rests this long. */
    private static final long PAUSE = TimeUnit.SECONDS.toNanos(2);

    private static final long LONGEST_PAUSE = TimeUnit.SECONDS.toNanos(30);

    /** What the metrics show. */
    record Counts(long failures, long rejections, long overdueNanos) {}

    private final PasswordSource source;
    private final Supplier<CompletableFuture<String>> reader;
    private final LongSupplier clock;
    private final Consumer<String> warnings;
    private final AtomicBoolean toldOfBlanks = new AtomicBoolean();

    private @Nullable String password;
    /** The fetch that is under way, or else the last. It completes after the fields have taken in its outcome. */
    private CompletableFuture<String> latest = new CompletableFuture<>();

    private boolean fetching;
    private long dueAt;
    private long nextTryAt;
    private long pause;
    private boolean answersRejection;
    private long endedAt;

    private long failures;
    private long rejections;

    /** @param reader starts a fetch, which must end on another thread, or later */
    FetchedPassword(
            PasswordSource source,
            Supplier<CompletableFuture<String>> reader,
            LongSupplier clock,
            Consumer<String> warnings) {
        this.source = source;
        this.reader = reader;
        this.clock = clock;
        this.warnings = warnings;
        dueAt = clock.getAsLong();
        nextTryAt = dueAt;
    }

    /** Null until a fetch has succeeded. */
    public synchronized @Nullable String known() {
        return password;
    }

    /** Waits only while there has never been a password. Fails with an {@link IOException} that names the setting. */
    public synchronized CompletableFuture<String> current() {
        if (password != null) {
            return CompletableFuture.completedFuture(password);
        }
        if (failures == 0 || !isResting()) {
            fetch();
        }
        return latest.copy();
    }

    /** The server has refused a password. Completes with the one to try next, which is the same if there is no other. */
    public CompletableFuture<String> after(String rejected) {
        // A password may have such blanks, so they are kept. But an editor adds them unseen.
        if (!rejected.equals(rejected.strip()) && toldOfBlanks.compareAndSet(false, true)) {
            warnings.accept("the server rejected the password from " + source
                    + ", which begins or ends with a blank. Remove that unless it is part of the password");
        }
        return next(rejected);
    }

    private synchronized CompletableFuture<String> next(String rejected) {
        rejections++;
        if (password != null && !password.equals(rejected)) {
            return CompletableFuture.completedFuture(password);
        }
        // Where every run gives another token, a role that may not log in would otherwise keep the command running.
        if (!fetching && isResting() && (answersRejection || pause > 0)) {
            return CompletableFuture.completedFuture(rejected);
        }
        fetch();
        answersRejection = true;
        return latest.exceptionally(failure -> rejected);
    }

    private boolean isResting() {
        return source.isCommand() && clock.getAsLong() - endedAt < PAUSE;
    }

    synchronized void refreshIfDue() {
        if (clock.getAsLong() - nextTryAt >= 0) {
            fetch();
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Both outcomes are dealt with.
    private void fetch() {
        if (fetching) {
            return;
        }
        fetching = true;
        answersRejection = false;
        CompletableFuture<String> outcome = new CompletableFuture<>();
        latest = outcome;
        reader.get().whenComplete((fetched, cause) -> {
            if (cause == null) {
                succeeded(fetched);
                outcome.complete(fetched);
            } else {
                String why = cause instanceof TimeoutException
                        ? "it did not finish within " + PasswordSettings.TIMEOUT.key()
                        : (cause instanceof CompletionException ? requireNonNull(cause.getCause()) : cause)
                                .getMessage();
                IOException failure = new IOException(source + " gave no password: " + why);
                if (failed()) {
                    warnings.accept(failure.getMessage() + (known() == null ? "" : " (the last one stays in use)"));
                }
                outcome.completeExceptionally(failure);
            }
        });
    }

    private synchronized void succeeded(String fetched) {
        ended();
        password = fetched;
        pause = 0;
        dueAt = endedAt + source.refresh().toNanos();
        nextTryAt = dueAt;
    }

    /** Returns whether it is news. */
    private synchronized boolean failed() {
        ended();
        failures++;
        boolean first = pause == 0;
        pause = Math.min(
                Math.max(PAUSE, 2 * pause),
                Math.min(LONGEST_PAUSE, source.refresh().toNanos()));
        nextTryAt = endedAt + pause;
        return first;
    }

    private void ended() {
        fetching = false;

        endedAt = clock.getAsLong();
    }

    synchronized Counts counts() {
        return new Counts(failures, rejections, Math.max(0, clock.getAsLong() - dueAt));
    }
}
