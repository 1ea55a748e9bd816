package dev.headroom.bench;

import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;

/** Numbered steps on several threads. */
final class Parallel {
    interface Step {
        void take(int number) throws SQLException, InterruptedException;
    }

    private Parallel() {}

    static void run(int steps, int threads, Step step) throws IOException, InterruptedException {
        List<Callable<Boolean>> all = IntStream.range(0, steps)
                .<Callable<Boolean>>mapToObj(number -> () -> {
                    step.take(number);
                    return true;
                })
                .toList();
        ExecutorService pool = Executors.newFixedThreadPool(threads);
        try {
            for (Future<Boolean> done : pool.invokeAll(all)) {
                done.get();
            }
        } catch (ExecutionException e) {
            throw new IOException("a client failed: " + e.getCause(), e);
        } finally {
            pool.shutdown();
        }
    }
}
