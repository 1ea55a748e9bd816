package dev.headroom.core.credentials;

import dev.headroom.core.metrics.Metric;
import dev.headroom.core.metrics.Sink;
import java.io.IOException;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** A front end's fetched passwords, with their threads and metrics. Thread-safe. */
public final class FetchedPasswords implements AutoCloseable {
    private static final Metric OVERDUE =
            Metric.gauge("password.overdue.seconds", "How long ago a new password should have been fetched.", "source");
    private static final Metric FAILURES =
            Metric.counter("password.fetch.failures", "Fetches that gave no password.", "source");
    private static final Metric REJECTIONS =
            Metric.counter("password.rejections", "Logins in which the server refused a fetched password.", "source");

    private final Map<PasswordSource, FetchedPassword> passwords = new ConcurrentHashMap<>();
    private final Map<PasswordSource, CompletableFuture<String>> fileReads = new ConcurrentHashMap<>();
    private final Consumer<String> warnings;
    private final ExecutorService threads = new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            5,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            FetchedPasswords::newThread,
            new ThreadPoolExecutor.DiscardPolicy());

    /** @param warnings is told when a source begins to fail, or gives a rejected password with blanks around it */
    public FetchedPasswords(Consumer<String> warnings) {
        this.warnings = warning -> {
            if (!threads.isShutdown()) {
                warnings.accept(warning);
            }
        };
    }

    private static Thread newThread(Runnable work) {
        Thread thread = new Thread(work, "headroom-password");
        thread.setDaemon(true);
        return thread;
    }

    public FetchedPassword of(PasswordSource source) {
        return passwords.computeIfAbsent(
                source, unused -> new FetchedPassword(source, () -> read(source), System::nanoTime, warnings));
    }

    /** A command sees to its own end. Nothing stops the read of a file, so one that hangs is waited for again, and takes no further thread. */
    private CompletableFuture<String> read(PasswordSource source) {
        CompletableFuture<String> outcome = source.isCommand()
                ? start(source)
                : fileReads.compute(source, (same, last) -> last == null || last.isDone() ? start(source) : last);
        return outcome.copy().orTimeout(source.timeout().toNanos(), TimeUnit.NANOSECONDS);
    }

    private CompletableFuture<String> start(PasswordSource source) {
        CompletableFuture<String> outcome = new CompletableFuture<>();
        threads.execute(() -> {
            try {
                outcome.complete(source.read());
            } catch (IOException | RuntimeException e) {
                outcome.completeExceptionally(e);
            }
        });
        return outcome;
    }

    /** Forgets the other sources, and fetches from each of these that is due. Call it a few times a second. */
    public void keepFresh(Set<PasswordSource> sources) {
        passwords.keySet().retainAll(sources);
        fileReads.keySet().retainAll(sources);
        sources.forEach(source -> of(source).refreshIfDue());
    }

    public void read(Sink sink) {
        Map<String, FetchedPassword.Counts> all = new TreeMap<>();
        passwords.forEach((source, password) -> all.put(source.setting(), password.counts()));
        all.forEach(
                (source, counts) -> sink.count(OVERDUE, TimeUnit.NANOSECONDS.toSeconds(counts.overdueNanos()), source));
        all.forEach((source, counts) -> sink.count(FAILURES, counts.failures(), source));
        all.forEach((source, counts) -> sink.count(REJECTIONS, counts.rejections(), source));
    }

    /** Kills the commands that are running. */
    @Override
    public void close() {
        threads.shutdownNow();
        try {
            // The process may be about to exit, which would leave them running.
            threads.awaitTermination(1, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
