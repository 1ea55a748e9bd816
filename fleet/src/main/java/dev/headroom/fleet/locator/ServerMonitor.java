package dev.headroom.fleet.locator;

import dev.headroom.core.admission.OpenFailure;
import dev.headroom.core.failover.Server;
import dev.headroom.core.failover.ServerStatus;
import dev.headroom.core.failover.ServerStatus.Timeline;
import dev.headroom.fleet.ControlConnection;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Looks at one server. It stays connected to a standby, but leaves a primary's connections to the pools. */
final class ServerMonitor {
    @FunctionalInterface
    interface Controls {
        /** The instance's control connection, if it has one to that server. */
        @Nullable
        AssignedControlConnection at(Server server);
    }

    /** Either the status or the failure is null. */
    record Report(
            MonitorLogin login,
            @Nullable ServerStatus status,
            @Nullable IOException failure) {
        /** Null if the look succeeded. */
        @Nullable
        OpenFailure kind() {
            return failure == null ? null : login.kindOf(failure);
        }

        /** Whether the server is up, and would not accept the login. */
        boolean isRefusal() {
            return failure != null && kind() != OpenFailure.UNREACHABLE;
        }

        /** A refusal's text is for its own user only. */
        @Override
        public String toString() {
            return failure == null
                    ? "is " + status
                    : isRefusal() ? "refuses the login" : "is out of reach (" + failure.getMessage() + ")";
        }
    }

    private static final String APPLICATION_NAME = "headroom lookout";

    /** The looks serve all roles and databases, so what is set for one of those does not count. */
    private static final String ROLE = "SELECT pg_catalog.pg_is_in_recovery(), pg_catalog.pg_is_in_recovery() OR EXISTS"
            + " (SELECT FROM pg_catalog.pg_settings WHERE name = 'default_transaction_read_only' AND setting = 'on'"
            + " AND source IN ('configuration file', 'command line')),"
            + " EXTRACT(epoch FROM pg_catalog.pg_postmaster_start_time())";

    /** The control file has a new timeline only after the next checkpoint. The name of the WAL file has it at once. */
    private static final String TIMELINE = "SELECT system_identifier,"
            + " pg_catalog.left(pg_catalog.pg_walfile_name(pg_catalog.pg_current_wal_lsn()), 8)"
            + " FROM pg_catalog.pg_control_system()";

    final Server server;

    /** Guarded by the locator. */
    @Nullable
    Report latest;

    private final Controls controls;
    private @Nullable ControlConnection connection;
    private boolean closed;

    ServerMonitor(Server server, Controls controls) {
        this.server = server;
        this.controls = controls;
    }

    /** Blocks. */
    synchronized Report look(MonitorLogin login) {
        try {
            return new Report(login, examine(login), null);
        } catch (IOException | RuntimeException e) {
            hangUp();
            return new Report(login, null, e instanceof IOException known ? known : new IOException(e.toString(), e));
        }
    }

    private ServerStatus examine(MonitorLogin login) throws IOException {
        AssignedControlConnection control = controls.at(server);
        if (control != null) {
            hangUp();
            try {
                return ask(control, control.login);
            } catch (IOException e) {
                // It is of no more use to its owner either, and its place is this look's.
                control.cut();
            }
        }
        if (connection != null) {
            try {
                return ask(connection, login);
            } catch (IOException e) {
                // A connection can end while its server goes on.
                hangUp();
            }
        }
        connection = login.open(server, APPLICATION_NAME);
        return ask(connection, login);
    }

    private ServerStatus ask(ControlConnection session, MonitorLogin login) throws IOException {
        List<String> role = session.query(ROLE).get(0);
        boolean standby = role.get(0).equals("t");
        ServerStatus status = new ServerStatus(
                standby, role.get(1).equals("t"), standby ? null : timeline(session, login), role.get(2));
        if (!standby || closed) {
            hangUp();
        }
        return status;
    }

    /** Null where the functions are withheld, as some hosted services do. */
    private static @Nullable Timeline timeline(ControlConnection session, MonitorLogin login) throws IOException {
        try {
            List<String> row = session.query(TIMELINE).get(0);
            return new Timeline(row.get(0), Long.parseLong(row.get(1), 16));
        } catch (IOException e) {
            if (login.kindOf(e) != OpenFailure.REJECTED) {
                throw e;
            }
            return null;
        }
    }

    /** Blocks. */
    synchronized void close() {
        closed = true;
        hangUp();
    }

    private void hangUp() {
        if (connection != null) {
            connection.close();
            connection = null;
        }
    }
}
