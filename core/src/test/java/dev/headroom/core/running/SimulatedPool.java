package dev.headroom.core.running;

import java.time.Instant;
import java.util.ArrayDeque;
import java.util.SplittableRandom;

/** One tenant's pool and its clients, which use the running limit as a front end does. */
final class SimulatedPool implements RunningShare.PoolSizes {
    static final long MICROS = 1000;
    static final long MILLIS = 1000 * MICROS;
    static final long DEADLINE = 5000 * MILLIS;

    /** Clients that each send a request, wait for the answer and then think. */
    final class Clients {
        private final RunRecord record = new RunRecord();
        private final Work work;
        private long computing;
        private long sleeping;
        private long thinking;
        private boolean stopped;
        long done;
        long latency;
        long longestWait;

        private Clients(Work work) {
            this.work = work;
        }

        Clients computing(long nanos) {
            computing = nanos;
            return this;
        }

        Clients sleeping(long nanos) {
            sleeping = nanos;
            return this;
        }

        Clients thinking(long nanos) {
            thinking = nanos;
            return this;
        }

        Clients start(int count) {
            for (int i = 0; i < count; i++) {
                int pid = server.newPid();
                server.after(random.nextLong(MILLIS), () -> request(pid));
            }
            return this;
        }

        void stop() {
            stopped = true;
        }

        private void request(int pid) {
            if (stopped) {
                return;
            }
            long arrived = server.now();
            RunTicket ticket = share.ticketFor(work, record);
            Runnable admitted = () -> borrow(() -> send(pid, ticket, arrived));
            if (ticket == null || ticket.tryAdmit(arrived)) {
                admitted.run();
            } else {
                ticket.await(DEADLINE, Long.MAX_VALUE, now -> admitted.run(), arrived);
            }
        }

        private void send(int pid, RunTicket ticket, long arrived) {
            long sent = server.now();
            longestWait = Math.max(longestWait, sent - arrived);
            if (ticket != null) {
                ticket.running(record, pid, sent);
            }
            Runnable answered = () -> {
                share.ran(record, work == Work.READ, server.now() - sent, server.now());
                if (ticket != null) {
                    ticket.answered(server.now());
                    ticket.end(server.now());
                }
                done++;
                latency += server.now() - arrived;
                giveBack(record.isSlow());
                server.after(vary(thinking), () -> request(pid));
            };
            Runnable compute = () -> server.compute(pid, vary(computing), () -> server.after(roundTrip / 2, answered));
            server.after(roundTrip / 2, sleeping == 0 ? compute : () -> server.sleep(pid, vary(sleeping), compute));
        }
    }

    final RunningShare share;
    private final SimulatedServer server;
    private final int size;
    private final long roundTrip;
    private final SplittableRandom random;
    private final ArrayDeque<Runnable> waiters = new ArrayDeque<>();
    private int leased;

    SimulatedPool(SimulatedServer server, RunningLimits instance, int size, long roundTrip) {
        this.server = server;
        this.size = size;
        this.roundTrip = roundTrip;
        random = new SplittableRandom(server.newPid());
        share = instance.join("server", this, server.now());
    }

    /** A process whose clock ticks at moments of its own. */
    static RunningLimits instance(SimulatedServer server, boolean enabled) {
        RunningLimits limits = new RunningLimits();
        limits.configure(enabled, Instant.EPOCH, 0);
        server.after(server.newPid() * 7L * MILLIS % (20 * MILLIS), () -> tick(server, limits));
        return limits;
    }

    private static void tick(SimulatedServer server, RunningLimits limits) {
        limits.tick(server.now());
        server.after(20 * MILLIS, () -> tick(server, limits));
    }

    Clients reads() {
        return new Clients(Work.READ);
    }

    Clients blockingWrites() {
        return new Clients(Work.BLOCKING_WRITE);
    }

    Clients writes() {
        return new Clients(Work.WRITE);
    }

    RunningStatus status() {
        return share.limit().status();
    }

    private long vary(long nanos) {
        return (long) (nanos * (0.5 + random.nextDouble()));
    }

    private void borrow(Runnable then) {
        if (leased < size) {
            leased++;
            then.run();
        } else {
            waiters.add(then);
        }
    }

    private void giveBack(boolean afterSlowRead) {
        WaitEvents waitEvents = share.limit().waitEvents;
        long askedAt = server.now();
        if (waitEvents.claim(afterSlowRead, askedAt)) {
            server.after(
                    roundTrip / 2,
                    () -> server.compute(0, 100 * MICROS, () -> {
                        var rows = server.waitEvents();
                        server.after(roundTrip / 2, () -> waitEvents.answered(rows, askedAt, server.now()));
                    }));
        }
        if (waiters.isEmpty()) {
            leased--;
        } else {
            waiters.remove().run();
        }
    }

    @Override
    public int allowance() {
        return size;
    }

    @Override
    public int readShare() {
        return size - size / 4;
    }

    @Override
    public int pinShare() {
        return readShare();
    }
}
