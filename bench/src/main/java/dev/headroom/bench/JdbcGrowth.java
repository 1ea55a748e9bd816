package dev.headroom.bench;

import dev.headroom.jdbc.Headroom;
import dev.headroom.jdbc.TenantDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;

/** One of {@link GrowthReport}'s jobs for the JDBC pool, in a process of its own. It ends by printing what it has cost. */
public final class JdbcGrowth {
    private static final int QUERIES_PER_THREAD = 5;
    private static final int TENANTS_PER_RESIDENT = 20;

    private JdbcGrowth() {}

    /** Takes the URL, {@code threads} or {@code tenants}, and how many. */
    public static void main(String[] args) throws IOException, InterruptedException {
        int count = Integer.parseInt(args[2]);
        try (Headroom pools = Headroom.builder()
                .url(args[0])
                .set("database.acquire_timeout", "5m")
                .set("database.connect_timeout", "1m")
                .set("tenancy.residency.max_resident", count / TENANTS_PER_RESIDENT)
                .resolver(tenant -> Optional.of(TenantDatabase.named(Rig.DATABASE)))
                .build()) {
            if (args[1].equals("threads")) {
                borrowTogether(pools, count);
            } else {
                Parallel.run(
                        count,
                        GrowthReport.AT_ONCE,
                        tenant -> pools.tenant("tenant" + tenant)
                                .writes()
                                .getConnection()
                                .close());
            }
        }
        System.out.println(
                ProcessHandle.current().info().totalCpuDuration().orElseThrow().toMillis() / 1e3);
        System.out.println(Pooler.status(Files.readString(Path.of("/proc/self/status")), "VmHWM") * 1024 / 1e6);
    }

    private static void borrowTogether(Headroom pools, int count) throws IOException, InterruptedException {
        CountDownLatch started = new CountDownLatch(count);
        Parallel.run(count, count, thread -> {
            started.countDown();
            started.await();
            for (int query = 0; query < QUERIES_PER_THREAD; query++) {
                try (Connection connection = pools.defaultTenant().writes().getConnection()) {
                    Clients.execute(connection, "SELECT 1");
                }
            }
        });
    }
}
