package dev.headroom.bench;

import java.io.IOException;
import java.sql.SQLException;

/** A pooler, and the clients that run {@link Job}s through it. */
interface JobRunner extends AutoCloseable {
    interface Factory {
        JobRunner start(Rig rig, int poolSize, boolean limitsRunning)
                throws IOException, SQLException, InterruptedException;
    }

    interface Started extends AutoCloseable {
        Tally await() throws IOException, InterruptedException;

        @Override
        void close() throws IOException;
    }

    /** The clients run for both times, and only the second is measured. */
    Started start(Job job, int clients, int settlingSeconds, int seconds) throws IOException;

    @Override
    void close();
}
