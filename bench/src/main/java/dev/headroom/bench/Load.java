package dev.headroom.bench;

import java.io.IOException;
import java.sql.SQLException;
import java.util.Map;

/** Clients that each send their next request as soon as the last is answered. */
interface Load {
    interface Mark {
        Mark NONE = () -> {};

        void reached() throws IOException;
    }

    int clients();

    /** The clients are spread evenly over this many databases. */
    default int tenants() {
        return 1;
    }

    /** What {@link Tally#units} counts. */
    default String unit() {
        return "tx";
    }

    /** Those in which Headroom differs from its defaults for this load. */
    default Map<String, Object> headroomSettings() {
        return Map.of();
    }

    /** Creates what the load needs beyond pgbench's tables. */
    default void prepare(Rig rig) throws IOException, SQLException {}

    /**
     * Throws on any client's error, and if the run outlasts its grace period.
     *
     * @param connected called between the logins and the work, by a load with enough clients for that to matter
     */
    Tally run(Rig rig, Endpoint endpoint, int seconds, Mark connected)
            throws IOException, SQLException, InterruptedException;
}
