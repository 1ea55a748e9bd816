package dev.headroom.contract.faults;

import java.io.IOException;
import java.sql.SQLException;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;

/** One client's thread. It keeps its connection through any error that leaves it open. */
final class Teller {
    final Desk desk;

    /** The latest visit, which may be over. */
    volatile Visit visit;

    private final Load.Setup setup;
    private final Random random;
    private final Business business;
    private volatile Thread thread;
    private volatile boolean working;
    private long startedAt;

    Teller(Desk desk, Load.Setup setup, Random random, long firstId) {
        this.desk = desk;
        this.setup = setup;
        this.random = random;
        business = new Business(desk, random, firstId, setup.reports());
    }

    void start() {
        working = true;
        thread = new Thread(this::work, "teller-" + desk.number());
        thread.setDaemon(true);
        thread.start();
    }

    void interrupt() {
        thread.interrupt();
    }

    void stop() {
        working = false;
    }

    void join() throws InterruptedException {
        thread.join();
        // It would count towards the heap at rest, with its last statement's parameters and rows.
        visit = null;
    }

    private void work() {
        while (working) {
            awaitBeat();
            Visit current = null;
            try (Visit opened = new Visit(desk, setup.door().open(desk))) {
                current = opened;
                visit = opened;
                stay(opened);
            } catch (SQLException e) {
                setup.reports().failed(desk, e);
            } catch (IOException | RuntimeException | AssertionError e) {
                if (e instanceof AssertionError || current == null || !current.aborted) {
                    setup.reports().wrong("client " + desk.number() + ": " + e);
                }
            }
        }
    }

    private void stay(Visit current) throws SQLException, IOException {
        for (int left = random.nextInt(setup.longestVisit()); ; left--) {
            try {
                business.next(current);
                setup.reports().served(desk, startedAt);
            } catch (SQLException e) {
                setup.reports().failed(desk, e);
                if (current.connection.isClosed()) {
                    return;
                }
                if (!current.connection.getAutoCommit()) {
                    current.connection.rollback();
                    current.connection.setAutoCommit(true);
                }
            }
            if (left == 0 || !working) {
                return;
            }
            if (!setup.borrows()) {
                awaitBeat();
            }
        }
    }

    /** All clients keep to one beat, so that even a light load contends for the pools and fills batches. */
    private void awaitBeat() {
        Thread.interrupted();
        long beat = setup.beat().toNanos();
        LockSupport.parkNanos(beat - Math.floorMod(System.nanoTime(), beat));
        startedAt = System.currentTimeMillis();
    }
}
