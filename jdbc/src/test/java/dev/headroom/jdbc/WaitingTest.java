package dev.headroom.jdbc;

import static dev.headroom.jdbc.PoolFixture.SIZE;
import static dev.headroom.jdbc.PoolFixture.eventually;
import static dev.headroom.jdbc.PoolFixture.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.headroom.core.admission.PoolStats;
import dev.headroom.embedded.EmbeddedServer;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What is particular to threads that block. The rules that the proxy shares are in the contract module. */
@Timeout(120)
class WaitingTest {
    @RegisterExtension
    final PoolFixture fixture = new PoolFixture();

    @Test
    void aFullPoolAndAServerThatIsDownAreDifferentErrors() throws IOException {
        Tenant full = fixture.open(
                        SIZE + 1, "database.acquire_timeout=50ms", "tenancy.default_tenant.min_connections=1")
                .defaultTenant();
        eventually(() -> assertThat(full.stats().orElseThrow().idle()).isOne());
        DataSource down = fixture.single(
                "database.acquire_timeout=100ms", "database.url=postgres://app@127.0.0.1:" + EmbeddedServer.freePort());

        assertThatThrownBy(() ->
                        List.of(full.writes().getConnection(), full.reads().getConnection()))
                .isInstanceOf(PoolSaturatedException.class)
                .isInstanceOf(SQLTransientConnectionException.class)
                .hasMessageStartingWith("the datastore connection pool is saturated; retry shortly");
        eventually(() -> assertThatThrownBy(down::getConnection)
                .isInstanceOf(DatabaseUnavailableException.class)
                .cause()
                .hasMessageContaining("refused"));
    }

    @Test
    void anInterruptEndsTheWaitAndIsKept() throws SQLException {
        Tenant tenant = fixture.open(SIZE + 1).defaultTenant();
        try (Connection held = tenant.writes().getConnection()) {
            Thread.currentThread().interrupt();

            assertThatThrownBy(tenant.writes()::getConnection).hasMessageContaining("interrupted");
            assertThat(Thread.interrupted()).isTrue();
            assertThat(tenant.stats().orElseThrow().waiting()).isZero();
        }
    }

    @Test
    void aBorrowerThatComesStraightBackQueuesBehindOneThatHasBeenWaiting() throws Exception {
        Tenant tenant = fixture.open(SIZE + 1).defaultTenant();
        Connection held = tenant.writes().getConnection();
        CountDownLatch served = new CountDownLatch(1);
        Future<Boolean> waiter = fixture.inBackground(() -> {
            try (Connection connection = tenant.writes().getConnection()) {
                served.countDown();
                return true;
            }
        });
        eventually(() -> assertThat(tenant.stats().orElseThrow().waiting()).isOne());
        run(held, "SELECT pg_sleep(0.002)");

        held.close();
        try (Connection again = tenant.writes().getConnection()) {
            assertThat(served.getCount()).isZero();
        }
        waiter.get();
    }

    @Test
    void aCrowdNeverSharesAConnectionAndIsAllServed() throws Exception {
        // The running limit would lend again to a borrower whose statement seemed slow.
        Tenant tenant = fixture.open(SIZE + 4, "database.acquire_timeout=0", "database.limit_running=false")
                .defaultTenant();
        Set<String> inUse = ConcurrentHashMap.newKeySet();
        List<Future<Boolean>> crowd = IntStream.range(0, 24)
                .mapToObj(member -> fixture.inBackground(() -> {
                    for (int borrow = 0; borrow < 100; borrow++) {
                        try (Connection connection =
                                (member % 3 == 0 ? tenant.writes() : tenant.reads()).getConnection()) {
                            String pid = run(connection, PoolFixture.PID);
                            assertThat(inUse.add(pid)).isTrue();
                            run(connection, "");
                            inUse.remove(pid);
                        }
                    }
                    return true;
                }))
                .toList();
        for (Future<Boolean> member : crowd) {
            member.get();
        }

        assertThat(tenant.stats().orElseThrow())
                .extracting(PoolStats::leased, PoolStats::grantedWrites, PoolStats::grantedReads)
                .containsExactly(0, 800L, 1600L);
    }

    @Test
    void connectsRunSideBySideAndAreBrokenOffAtTheirDeadlineWhileOtherTenantsWork() throws Exception {
        try (ServerSocket silent = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
            TenantDatabase hung = TenantDatabase.at("postgres://app@127.0.0.1:" + silent.getLocalPort() + "/app");
            Headroom pools = fixture.open(PoolFixture.builder().resolver(tenant -> Optional.of(hung)));
            List<Socket> dialled = new ArrayList<>();
            for (int i = 0; i < 4; i++) {
                assertThat(fixture.inBackground(pools.tenant("hung").writes()::getConnection))
                        .isNotDone();
                dialled.add(silent.accept());
            }
            assertThat(pools.tenant("hung").stats().orElseThrow().opening()).isEqualTo(4);
            assertThat(run(pools.defaultTenant().reads(), "SELECT 1")).isEqualTo("1");
            pools.close();

            Headroom hasty = fixture.open(
                    PoolFixture.builder("database.connect_timeout=300ms").resolver(tenant -> Optional.of(hung)));
            assertThat(fixture.inBackground(hasty.tenant("hung").writes()::getConnection))
                    .isNotDone();
            dialled.add(silent.accept());
            for (Socket socket : dialled) {
                try (socket) {
                    socket.getInputStream().transferTo(OutputStream.nullOutputStream());
                }
            }
        }
    }

    @Test
    void manyTenantsNeedNoMoreThreads() throws SQLException {
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        Headroom pools = fixture.open(PoolFixture.builder("tenancy.residency.max_resident=none")
                .resolver(tenant -> Optional.of(TenantDatabase.named(PoolFixture.HOME))));

        for (int i = 0; i < 40; i++) {
            pools.tenant("t" + i).reads().getConnection().close();
        }

        assertThat(pools.loadedTenants()).hasSize(40);
        assertThat(Thread.getAllStackTraces().keySet())
                .filteredOn(thread -> !before.contains(thread))
                .hasSizeLessThan(10);
    }
}
