package dev.headroom.jdbc.schedule;

import static dev.headroom.jdbc.platform.PlatformDatabase.sql;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.headroom.core.tenancy.SecretReference;
import dev.headroom.core.tenancy.TenantEntry;
import dev.headroom.embedded.EmbeddedServer;
import dev.headroom.jdbc.Headroom;
import dev.headroom.jdbc.Tenant;
import dev.headroom.jdbc.TenantDatabase;
import dev.headroom.jdbc.platform.PlatformDatabase;
import dev.headroom.jdbc.registry.TenantRegistry;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The schedule and the registry, with real pools. */
@Timeout(120)
class WakingTest {
    private final BlockingQueue<DueWork> started = new LinkedBlockingQueue<>();

    @BeforeEach
    void startEmpty() throws SQLException {
        PlatformDatabase.empty();
    }

    private static Headroom.Builder builder() {
        return Headroom.builder()
                .environment(Map.of())
                .url(PlatformDatabase.SERVER.jdbcUrl(PlatformDatabase.NAME))
                .credentials(EmbeddedServer.SUPERUSER, null)
                .set("database.acquire_timeout", "1m")
                .set("schedule.poll_interval", "20ms")
                .set("schedule.retry_delay", "20ms");
    }

    private static Headroom withOnePlace(String wokenLifetime) {
        return builder()
                .resolver(name -> Optional.of(TenantDatabase.named(PlatformDatabase.NAME)))
                .set("tenancy.residency.max_resident", 1)
                .set("tenancy.residency.woken_lifetime", wokenLifetime)
                .set("schedule.threads", 2)
                .build();
    }

    private static void until(Callable<Boolean> condition) {
        await().pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofMinutes(1))
                .until(condition);
    }

    @Test
    void overdueTenantsHoldUpNobodyAndAreHandedBackOnClose() throws Exception {
        try (Headroom pools = withOnePlace("1h")) {
            Schedule schedule = pools.schedule();
            schedule.handle("sync", started::add);
            schedule.add(Work.once("first", "sync"));
            assertThat(started.take().dataSource())
                    .isEqualTo(pools.tenant("first").writes());

            sql("""
                    INSERT INTO headroom_platform.work (tenant, kind, key, payload, due_at, next_attempt)
                    SELECT 'late' || n, 'sync', '', '', now(), now() FROM generate_series(1, 120) n""");
            until(() -> pools.overdueWakes() >= 100);
            schedule.add(Work.once("first", "sync"));
            assertThat(started.take().work().tenant()).isEqualTo("first");
            schedule.add(Work.once(null, "sync"));
            assertThat(started.take().work().tenant()).isNull();

            assertThat(pools.overdueWakes()).isBetween(100, 101);
            assertThat(pools.loadedTenants()).extracting(Tenant::name).containsExactly("first");
        }
        assertThat(sql("SELECT count(*) FROM headroom_platform.work WHERE claim IS NULL AND attempts = 0"))
                .containsExactly("120");
    }

    @Test
    void tenantsTakeTurnsAtOnePlace() throws Exception {
        try (Headroom pools = withOnePlace("30ms")) {
            for (String tenant : List.of("a", "b", "c")) {
                pools.schedule().add(Work.once(tenant, "sync"));
            }
            pools.schedule().handle("sync", started::add);

            until(() -> started.size() == 3);
            assertThat(started).extracting(due -> due.work().tenant()).containsExactlyInAnyOrder("a", "b", "c");
            assertThat(pools.overdueWakes()).isZero();
        }
    }

    @Test
    void workForAnUnknownTenantWaitsUntilThereIsOne() throws Exception {
        try (Headroom pools = builder().set("tenancy.source", "registry").build()) {
            pools.schedule().handle("sync", started::add);
            pools.schedule().add(Work.once("acme", "sync"));
            until(() -> "dev.headroom.jdbc.UnknownTenantException 3D000"
                    .equals(pools.schedule().list("acme").get(0).lastFailure()));

            pools.registry().add(TenantEntry.inDatabase("acme", PlatformDatabase.NAME));
            assertThat(started.take().attempt()).isGreaterThan(1);
        }
    }

    @Test
    void theManualsSamplesWork() throws Exception {
        sql("CREATE DATABASE shop_acme");
        try (Headroom pools = builder().set("tenancy.source", "registry").build();
                Connection acme = PlatformDatabase.SERVER.connect("shop_acme");
                Statement direct = acme.createStatement()) {
            direct.execute("CREATE TABLE carts AS SELECT now() - interval '1 day' AS expires");

            TenantRegistry registry = pools.registry();
            registry.add(TenantEntry.inDatabase("acme", "shop_acme"));
            registry.add(TenantEntry.atUrl("zenith", "postgres://db2/zenith")
                    .withLogin("zenith", SecretReference.variable("ZENITH_PASSWORD"))
                    .withOverride("max_connections", "8"));

            Schedule schedule = pools.schedule();
            schedule.handle("sweep", due -> {
                try (Connection connection = due.dataSource().getConnection();
                        Statement statement = connection.createStatement()) {
                    statement.execute("DELETE FROM carts WHERE expires < now()");
                }
            });
            schedule.add(Work.every("acme", "sweep", Duration.ofMinutes(10)));
            schedule.add(Work.once("acme", "remind")
                    .withKey("cart-17")
                    .at(Instant.now().plus(Duration.ofDays(1))));

            until(() -> !direct.executeQuery("SELECT FROM carts").next());
            assertThat(schedule.list("acme"))
                    .extracting(item -> item.work().kind())
                    .containsExactly("sweep", "remind");
        }
    }
}
