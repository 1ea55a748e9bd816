package dev.headroom.bench;

import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** How much of their rate writers keep when slow readers want the whole pool. */
final class ReserveReport implements Report {
    private static final int POOL_SIZE = 32;
    private static final int WRITERS = 8;
    private static final int READERS = 64;

    /** As many as Headroom lets read at once. A direct run has only these, to show what their own work costs the writers. */
    private static final int READ_SHARE = 24;

    /** The readers start this long before the writers and end this long after them. */
    private static final int OVERLAP_SECONDS = 1;

    private record Round(Tally alone, Tally beside, Tally readers) {}

    @Override
    public String name() {
        return "reserve";
    }

    @Override
    public Table measure(Rig rig) throws IOException, SQLException, InterruptedException {
        var table = new Table(
                WRITERS + " writers on a pool of " + POOL_SIZE + ", alone and then beside " + READERS
                        + " readers of 20 ms each.",
                "Pooler",
                "Writes/s alone",
                "Writes/s beside readers",
                "Kept, %",
                "Write p99 beside readers, ms",
                "Reads/s");
        Path program = rig.options().pgbouncer;
        try (Pooler headroom = new HeadroomLaunch(rig, Login.TRUST)
                        .set("tenancy.default_tenant.max_connections", POOL_SIZE)
                        .start();
                Pooler pgbouncer = program == null
                        ? null
                        : PgBouncerLaunch.start(rig, program, Login.TRUST, PgBouncerLaunch.pool(POOL_SIZE))) {
            List<Series<Round>> all = new ArrayList<>();
            all.add(new Series<>(
                    name(), Contender.HEADROOM, seconds -> round(rig, headroom.endpoint(), READERS, seconds)));
            all.add(new Series<>(
                    name(), Contender.DIRECT, seconds -> round(rig, rig.direct(Login.TRUST), READ_SHARE, seconds)));
            if (pgbouncer != null) {
                all.add(new Series<>(
                        name(), Contender.PGBOUNCER, seconds -> round(rig, pgbouncer.endpoint(), READERS, seconds)));
            }
            Series.compare(all, rig.options());
            for (Series<Round> series : all) {
                table.row(
                        series.contender().toString(),
                        series.cell(round -> round.alone().perSecond()),
                        series.cell(round -> round.beside().perSecond()),
                        series.cell(round ->
                                100 * round.beside().perSecond() / round.alone().perSecond()),
                        series.cell(round -> round.beside().p99Millis()),
                        series.cell(round -> round.readers().perSecond()));
            }
            table.noteFailures(all);
        }
        return table;
    }

    private static Round round(Rig rig, Endpoint endpoint, int sleepers, int seconds)
            throws IOException, InterruptedException {
        Path write = rig.write("write.sql", """
                \\set aid random(1, 100000)
                UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = :aid;
                """);
        Path read = rig.write("read.sql", "SELECT pg_sleep(0.02);\n");
        Pgbench writers = Pgbench.of(WRITERS, "--no-vacuum", "--file=" + write);
        Tally alone = writers.run(rig, endpoint, seconds, Load.Mark.NONE);
        try (Pgbench.Running readers = Pgbench.of(sleepers, "--no-vacuum", "--file=" + read)
                .start(rig, endpoint, seconds + 2 * OVERLAP_SECONDS)) {
            Thread.sleep(OVERLAP_SECONDS * 1000L);
            Tally beside = writers.run(rig, endpoint, seconds, Load.Mark.NONE);
            return new Round(alone, beside, readers.await());
        }
    }
}
