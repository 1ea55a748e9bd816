package dev.headroom.core.admission;

import java.util.ArrayDeque;

/**
 * Calls into the front end, posted under a lock and run by the same thread once it holds none.
 *
 * <p>What a callback causes runs after that callback returns. Running it at once would overflow the stack on a long
 * queue of waiters that each release straight from {@code granted}.
 */
final class Callbacks {
    private static final ThreadLocal<Callbacks> OF_THREAD = ThreadLocal.withInitial(Callbacks::new);

    /** Holds waiters as they are, since wrapping one would allocate on every hand-over. */
    private final ArrayDeque<Object> posted = new ArrayDeque<>();

    private boolean running;

    private Callbacks() {}

    static void post(Runnable callback) {
        OF_THREAD.get().posted.add(callback);
    }

    static void postAnswer(Waiter<?> waiter) {
        OF_THREAD.get().posted.add(waiter);
    }

    static void runPosted() {
        Callbacks callbacks = OF_THREAD.get();
        if (!callbacks.running && !callbacks.posted.isEmpty()) {
            callbacks.drain();
        }
    }

    private void drain() {
        running = true;
        try {
            for (Object next = posted.poll(); next != null; next = posted.poll()) {
                run(next);
            }
        } finally {
            running = false;
        }
    }

    private static void run(Object callback) {
        try {
            if (callback instanceof Waiter<?> waiter) {
                waiter.deliverAnswer();
            } else {
                ((Runnable) callback).run();
            }
        } catch (RuntimeException e) {
            // The caller is some other request, or the ticker: neither it nor the remaining callbacks should suffer.
            Thread thread = Thread.currentThread();
            thread.getUncaughtExceptionHandler().uncaughtException(thread, e);
        }
    }
}
