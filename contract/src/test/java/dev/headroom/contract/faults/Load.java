package dev.headroom.contract.faults;

import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.postgresql.PGConnection;

/** The clients, and what can be done to them from within their own process. */
final class Load {
    /**
     * @param borrows whether a connection is held only for a few requests in a row, as a pool's is
     * @param incarnation keeps the ids of transfers unique when the process has been killed
     */
    record Setup(Door door, boolean borrows, Duration beat, long seed, int incarnation, Reports reports) {
        int longestVisit() {
            return borrows ? 2 : 400;
        }
    }

    enum Order {
        WORK,
        /** Returns once every client has closed its connection. */
        REST,
        CANCEL,
        INTERRUPT,
        ABORT,
        ABANDON
    }

    private final List<Teller> tellers;
    private final List<Teller> exposed;
    private final Random random;
    private final Deserter deserter;

    Load(List<Desk> desks, Setup setup) {
        random = new Random(setup.seed() * 1000 + setup.incarnation());
        tellers = desks.stream()
                .map(desk -> new Teller(
                        desk,
                        setup,
                        new Random(random.nextLong()),
                        (setup.incarnation() * 100L + desk.number() + 1) * 1_000_000_000))
                .toList();
        exposed = tellers.stream().filter(teller -> teller.desk.exposed()).toList();
        deserter = new Deserter(setup.door(), new Random(random.nextLong()));
    }

    /** An order that does harm is carried out again and again for this long. */
    void obey(Order order, Duration duration) throws InterruptedException, ExecutionException {
        if (order == Order.WORK) {
            tellers.forEach(Teller::start);
        } else if (order == Order.REST) {
            tellers.forEach(Teller::stop);
            for (Teller teller : tellers) {
                teller.join();
            }
        } else {
            Callable<Void> storm = () -> {
                Fault.repeat(
                        duration,
                        order == Order.ABORT ? 10 : 1,
                        () -> harm(order, exposed.get(random.nextInt(exposed.size()))));
                return null;
            };
            int count = order == Order.CANCEL ? 4 : 1;
            ExecutorService threads = Executors.newFixedThreadPool(count);
            try {
                for (Future<Void> ended : threads.invokeAll(Collections.nCopies(count, storm))) {
                    ended.get();
                }
            } finally {
                threads.shutdown();
            }
        }
    }

    private void harm(Order order, Teller teller) {
        Visit visit = teller.visit;
        try {
            switch (order) {
                case INTERRUPT -> teller.interrupt();
                case ABANDON -> deserter.desert(teller.desk);
                case ABORT -> {
                    visit.aborted = true;
                    visit.connection.abort(Runnable::run);
                }
                default -> cancel(visit);
            }
        } catch (SQLException over) {
            // The visit has ended, and the attempt must have had no effect on anybody else.
        }
    }

    private void cancel(Visit visit) throws SQLException {
        if (random.nextBoolean() && visit.statement != null) {
            visit.statement.cancel();
        } else {
            visit.connection.unwrap(PGConnection.class).cancelQuery();
        }
    }
}
