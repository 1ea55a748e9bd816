package dev.headroom.fleet.locator;

import static java.util.stream.Collectors.toUnmodifiableSet;

import dev.headroom.core.replicas.ReplicaChoice.Replayed;
import dev.headroom.core.replicas.ServerFacts;
import dev.headroom.core.replicas.SessionFacts;
import dev.headroom.fleet.ControlConnection;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a primary and a standby are asked about their WAL. Any role may ask. */
final class PositionQueries {
    record Inserted(long position, String snapshot) {}

    /** A standby refuses SERIALIZABLE, which may be the role's default. */
    private static final String READ_COMMITTED = "SET " + SessionFacts.ISOLATION + " = 'read committed'";

    private static final String SET_UP =
            READ_COMMITTED + "; SET statement_timeout = 0; SET jit = off; SET plan_cache_mode = force_generic_plan";

    /** The statement's snapshot is taken before its position is read. */
    private static final String INSERTED = "PREPARE headroom_inserted AS"
            + " SELECT pg_catalog.pg_current_wal_insert_lsn() - '0/0', pg_catalog.pg_current_snapshot()";

    /** After the first row comes one for each transaction that has committed here, and that the given snapshot does not show. */
    static final String PREPARE_REPLAYED = """
            PREPARE headroom_replayed (pg_catalog.pg_snapshot) AS
            SELECT pg_catalog.pg_is_in_recovery(), pg_catalog.pg_last_wal_replay_lsn() - '0/0',
                (SELECT received_tli FROM pg_catalog.pg_stat_wal_receiver), pg_catalog.pg_snapshot_xmin(pg_catalog.pg_current_snapshot())
            UNION ALL SELECT NULL, NULL, NULL, id
            FROM pg_catalog.pg_snapshot_xmax(pg_catalog.pg_current_snapshot()) AS own (xmax), LATERAL (
                SELECT pg_catalog.pg_snapshot_xip($1) UNION ALL
                SELECT pg_catalog.generate_series(pg_catalog.pg_snapshot_xmax($1)::text::int8, xmax::text::int8 - 1)::text::xid8
            ) AS unseen (id)
            WHERE CASE WHEN id < xmax THEN pg_catalog.pg_xact_status(id) = 'committed' END""";

    private static final String PRIMARY_TIMELINE =
            "('x' || pg_catalog.left(pg_catalog.pg_walfile_name(pg_catalog.pg_current_wal_lsn()), 8))::bit(32)::int8";

    /** A standby's control file follows a change of timeline when it next writes a page. */
    private static final String STANDBY_TIMELINE = "GREATEST((pg_catalog.pg_control_checkpoint()).timeline_id,"
            + " (pg_catalog.pg_control_recovery()).min_recovery_end_timeline)";

    /** On a standby only replay holds the locks that keep a read waiting. */
    private static final String BLOCKED =
            "SELECT pid FROM pg_catalog.pg_locks WHERE locktype = 'relation' AND NOT granted";

    private PositionQueries() {}

    /** Returns the size of the WAL's pages. */
    static long setUpPrimary(ControlConnection primary) throws IOException {
        setUp(primary);
        return Long.parseLong(
                primary.query(INSERTED + "; SHOW wal_block_size").get(0).get(0));
    }

    static void setUp(ControlConnection server) throws IOException {
        server.query(SET_UP);
    }

    static Inserted inserted(ControlConnection primary) throws IOException {
        List<String> row = primary.query("EXECUTE headroom_inserted").get(0);
        return new Inserted(Long.parseLong(row.get(0)), row.get(1));
    }

    /** The snapshot has been parsed, and so holds only numbers. Empty if the server has been promoted. */
    static Optional<Replayed> replayed(ControlConnection standby, @Nullable String snapshot) throws IOException {
        List<List<String>> rows =
                standby.query("EXECUTE headroom_replayed (" + (snapshot == null ? "NULL" : "'" + snapshot + "'") + ")");
        List<String> first = rows.get(0);
        if (!first.get(0).equals("t")) {
            return Optional.empty();
        }
        if (first.get(1).isEmpty()) {
            throw new IllegalStateException("pg_last_wal_replay_lsn() is null");
        }
        return Optional.of(new Replayed(
                Long.parseLong(first.get(1)),
                Long.parseLong(first.get(3)),
                first.get(2).isEmpty() ? 0 : Long.parseLong(first.get(2)),
                snapshot == null
                        ? null
                        : rows.stream()
                                .skip(1)
                                .mapToLong(row -> Long.parseLong(row.get(3)))
                                .toArray()));
    }

    static Set<Integer> blocked(ControlConnection standby) throws IOException {
        return standby.query(BLOCKED).stream()
                .map(row -> Integer.valueOf(row.get(0)))
                .collect(toUnmodifiableSet());
    }

    static ServerFacts facts(ControlConnection server, boolean standby) throws IOException {
        List<List<String>> rows =
                server.query("RESET %s; SELECT system_identifier, %s FROM pg_catalog.pg_control_system(); %s; %s"
                        .formatted(
                                SessionFacts.ISOLATION,
                                standby ? STANDBY_TIMELINE : PRIMARY_TIMELINE,
                                SessionFacts.SQL,
                                READ_COMMITTED));
        return new ServerFacts(rows.get(0).get(0), Long.parseLong(rows.get(0).get(1)), SessionFacts.of(rows.get(1)));
    }
}
