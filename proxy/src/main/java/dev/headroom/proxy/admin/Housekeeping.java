package dev.headroom.proxy.admin;

import dev.headroom.proxy.io.LiveConfig;
import dev.headroom.proxy.io.Loops;
import dev.headroom.proxy.pool.Tenants;
import dev.headroom.proxy.session.Clients;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** All that the clock starts, on one thread: deadlines, timeouts, minimum sizes, statistics and looks at what changes outside. */
final class Housekeeping {
    private static final Logger LOG = LoggerFactory.getLogger(Housekeeping.class);
    private static final Duration REVIEW_INTERVAL = Duration.ofMillis(200);

    private final ScheduledExecutorService clock =
            Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("headroom-clock", true));

    Housekeeping(LiveConfig config, Loops loops, Tenants tenants, Clients clients, QueryControls queries) {

        UnusedPools unusedPools = new UnusedPools(tenants, clients);
        tenants.chores().forEach(chore -> repeat(chore.interval(), chore.work()));
        repeat(REVIEW_INTERVAL, now -> {
            tenants.review(clients.review(now), name -> clients.statistics.clients(name) > 0, now);
            clients.statistics.review(config.get(), now);
            unusedPools.review(config.get().console().poolIdleTimeout().toNanos(), now);

            config.tls().warnOfDatesIfDue(now);
        });
        repeat(Duration.ofSeconds(1), now -> loops.trim());
        repeat(Duration.ofSeconds(1), queries::tick);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Nothing escapes the task.
    private void repeat(Duration interval, LongConsumer chore) {
        Runnable guarded = () -> {
            try {
                chore.accept(System.nanoTime());
            } catch (RuntimeException | Error e) {
                LOG.error("Housekeeping failed", e);
            }
        };
        clock.scheduleWithFixedDelay(guarded, interval.toNanos(), interval.toNanos(), TimeUnit.NANOSECONDS);
    }

    /** A tick that is under way looks at the loops, so this waits for it before those are stopped. */
    void stop() {
        clock.shutdown();
        try {
            clock.awaitTermination(1, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
