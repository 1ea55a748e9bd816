package dev.headroom.core.admission;

import static dev.headroom.core.admission.Lane.WRITE;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.core.running.RunRecord;
import dev.headroom.core.running.RunTicket;
import dev.headroom.core.running.Work;
import java.lang.ref.WeakReference;
import java.time.Instant;
import org.junit.jupiter.api.Test;

/** A waiter leads to all of its client's state, so an idle pool must keep none that has left. */
class ForgettingTest extends AdmissionFixture {
    @Test
    void aWaiterThatWasNextInLineIsForgotten() {
        Pool<String> pool = pool(1);
        RecordingWaiter holder = ask(pool, WRITE);
        ask(pool, WRITE);

        assertCollected(waitUntil(pool, null, () -> release(holder)));
    }

    @Test
    void aWaiterThatTheRunningLimitHeldIsForgotten() {
        admission.running.configure(true, Instant.EPOCH, now);
        Pool<String> pool = pool(1);
        pool.running().ticketOfPin(now);
        RunTicket ticket = pool.running().ticketFor(Work.PIN, new RunRecord());

        WeakReference<?> waiter =
                waitUntil(pool, ticket, () -> assertThat(ticket.isAdmitted()).isFalse());
        ticket.end(now);

        assertCollected(waiter);
    }

    /** The waiter gives up after that step. */
    private WeakReference<?> waitUntil(Pool<String> pool, RunTicket ticket, Runnable step) {
        Waiter<String> waiter =
                new RecordingWaiter(WRITE, ROLE, 0, now + ofMinutes(1).toNanos(), ticket);
        assertThat(pool.enqueue(waiter, now)).isTrue();
        step.run();
        assertThat(pool.cancel(waiter, now)).isTrue();
        return new WeakReference<>(waiter);
    }

    private static void assertCollected(WeakReference<?> waiter) {
        System.gc();
        assertThat(waiter.get()).isNull();
    }
}
