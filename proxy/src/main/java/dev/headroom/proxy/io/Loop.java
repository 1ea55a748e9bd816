package dev.headroom.proxy.io;

import io.netty.channel.EventLoop;
import io.netty.util.concurrent.ScheduledFuture;
import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One event loop. A turn reads whatever is ready, then runs what was deferred, then flushes each link that has
 * output, once.
 */
public final class Loop {
    private static final Logger LOG = LoggerFactory.getLogger(Loop.class);

    private final int index;
    private final EventLoop eventLoop;
    private final ArrayDeque<Runnable> deferred = new ArrayDeque<>();
    private final ArrayDeque<Link> unflushed = new ArrayDeque<>();
    private final Runnable endOfTurn = this::endTurn;
    private boolean endScheduled;

    Loop(int index, EventLoop eventLoop) {
        this.index = index;
        this.eventLoop = eventLoop;
    }

    public int index() {
        return index;
    }

    EventLoop eventLoop() {
        return eventLoop;
    }

    public boolean isCurrent() {
        return eventLoop.inEventLoop();
    }

    /** Runs a task on this loop, never within this call, and in order with the others from the calling thread. */
    public void execute(Runnable task) {
        if (isCurrent()) {
            deferred.add(task);
            scheduleEnd();
        } else if (!eventLoop.isShuttingDown()) {
            eventLoop.execute(task);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A failure is logged.
    public void schedule(Runnable task, long delayNanos) {
        scheduleCancellable(task, delayNanos);
    }

    public ScheduledFuture<?> scheduleCancellable(Runnable task, long delayNanos) {
        return eventLoop.schedule(() -> run(task), delayNanos, TimeUnit.NANOSECONDS);
    }

    void flushAtEndOfTurn(Link link) {
        unflushed.add(link);
        scheduleEnd();
    }

    private void scheduleEnd() {
        if (!endScheduled) {
            endScheduled = true;
            eventLoop.execute(endOfTurn);
        }
    }

    private void endTurn() {
        do {
            for (Runnable task = deferred.poll(); task != null; task = deferred.poll()) {
                run(task);
            }
            for (Link link = unflushed.poll(); link != null; link = unflushed.poll()) {
                link.flush();
            }
        } while (!deferred.isEmpty());
        endScheduled = false;
    }

    private static void run(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | Error e) {
            LOG.error("A task on an event loop failed", e);
        }
    }
}
