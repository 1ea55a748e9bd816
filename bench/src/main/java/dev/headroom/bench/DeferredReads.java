package dev.headroom.bench;

import java.io.IOException;
import java.util.Map;

/** BEGIN, a point read and COMMIT, each in a round trip of its own. */
record DeferredReads(int clients) implements Load {
    @Override
    public Map<String, Object> headroomSettings() {
        return Map.of("proxy.defer_transactions", true);
    }

    @Override
    public Tally run(Rig rig, Endpoint endpoint, int seconds, Mark connected) throws IOException, InterruptedException {
        return Pgbench.of(clients, "--no-vacuum", "--file=" + PgbenchJobs.scriptOf(rig, Job.POINT_READ_IN_TRANSACTION))
                .run(rig, endpoint, seconds, connected);
    }
}
