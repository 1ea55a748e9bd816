package dev.headroom.jdbc.internal.session;

import java.sql.SQLException;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Cancels what a closing connection runs. The driver waits long for a silent server, so another thread calls it. */
final class Canceller {
    private static final Logger LOG = LoggerFactory.getLogger(Canceller.class);
    private static final long WAIT_MILLIS = 500;

    interface Request {
        void send() throws SQLException;
    }

    private final Request request;
    private final Executor dials;
    private final Semaphore turn = new Semaphore(1);

    Canceller(Request request, Executor dials) {
        this.request = request;
        this.dials = dials;
    }

    /** Sends a request unless one is on its way, and gives it a moment to arrive. */
    void cancel() {
        if (turn.tryAcquire()) {
            dials.execute(this::send);
        }
        try {
            if (turn.tryAcquire(WAIT_MILLIS, TimeUnit.MILLISECONDS)) {
                turn.release();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void send() {
        try {
            request.send();
        } catch (SQLException e) {
            LOG.debug("A cancel was not sent", e);
        } finally {
            turn.release();
        }
    }
}
