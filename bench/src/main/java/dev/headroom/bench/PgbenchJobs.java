package dev.headroom.bench;

import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Runs jobs through a proxy, with a pgbench for each. */
record PgbenchJobs(Rig rig, Pooler pooler) implements JobRunner {
    static JobRunner headroom(Rig rig, int poolSize, boolean limitsRunning)
            throws IOException, SQLException, InterruptedException {
        return new PgbenchJobs(
                rig,
                new HeadroomLaunch(rig, Login.TRUST)
                        .fix("tenancy.default_tenant.max_connections", poolSize)
                        .fix("database.limit_running", limitsRunning)
                        .start());
    }

    static Path scriptOf(Rig rig, Job job) throws IOException {
        return rig.write(job + ".sql", job.script(rig.options().scale));
    }

    @Override
    public Started start(Job job, int clients, int settlingSeconds, int seconds) throws IOException {
        List<String> arguments =
                new ArrayList<>(List.of("--no-vacuum", "--progress=1", "--file=" + scriptOf(rig, job)));
        boolean quiet = job == Job.QUIET_READ;
        if (quiet) {
            arguments.add("--rate=" + Job.QUIET_RATE);
        }
        Pgbench.Running running = new Pgbench(clients, arguments, quiet ? Job.QUIET_DATABASE : Rig.DATABASE, quiet)
                .start(rig, pooler.endpoint(), settlingSeconds + seconds);
        long measuredFrom = System.currentTimeMillis() + 1000L * settlingSeconds;
        return new Started() {
            @Override
            public Tally await() throws IOException, InterruptedException {
                return running.awaitAfter(settlingSeconds, measuredFrom);
            }

            @Override
            public void close() throws IOException {
                running.close();
            }
        };
    }

    @Override
    public void close() {
        pooler.close();
    }
}
