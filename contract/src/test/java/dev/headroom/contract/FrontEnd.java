package dev.headroom.contract;

import dev.headroom.core.admission.Lane;
import dev.headroom.core.admission.PoolStats;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;

/** What the contract needs of a front end. */
interface FrontEnd extends AutoCloseable {
    /** A connection on which the next transaction is a request in this lane. */
    Connection connect(String tenant, Lane lane) throws SQLException;

    /** The loaded tenants. */
    Map<String, PoolStats> pools();

    /** In Prometheus' text format. The proxy needs {@code http.listen} for it. */
    String metrics() throws IOException;

    @Override
    void close();
}
