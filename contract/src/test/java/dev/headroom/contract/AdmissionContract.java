package dev.headroom.contract;

import static dev.headroom.contract.Postgres.HOME;
import static dev.headroom.contract.Postgres.eventually;
import static dev.headroom.contract.Postgres.value;
import static dev.headroom.core.admission.Lane.READ;
import static dev.headroom.core.admission.Lane.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.headroom.core.admission.Lane;
import dev.headroom.core.admission.PoolStats;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.ToIntFunction;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The rules of docs/admission.md, as a user of either front end meets them. */
@Timeout(120)
abstract class AdmissionContract {
    private static final String SIZE = "tenancy.default_tenant.max_connections=";
    private static final String SATURATED = "the datastore connection pool is saturated; retry shortly";

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Queue<Connection> connections = new ConcurrentLinkedQueue<>();
    private FrontEnd frontEnd;

    abstract FrontEnd open(String user, List<String> settings) throws IOException;

    /** A transaction that holds a server connection. */
    private record Held(Connection connection, String pid) {
        void release() throws SQLException {
            connection.commit();
            connection.close();
        }
    }

    @AfterEach
    void stop() throws SQLException {
        frontEnd.close();
        threads.shutdownNow();
        for (Connection connection : connections) {
            connection.close();
        }
    }

    @ParameterizedTest
    @CsvSource({"32, 24, 8", "16, 12, 4", "4, 3, 1", "3, 3, 0", "2, 2, 0", "1, 1, 0"})
    void readsStopAtTheirShareAndWritesGetTheRest(int size, int reads, int reserve) throws Exception {
        start(SIZE + size);
        List<Held> readers = holdMany(HOME, READ, reads);
        Future<Held> oneReadMore = queue(HOME, READ);

        holdMany(HOME, WRITE, reserve);
        assertThat(pool(HOME))
                .extracting(PoolStats::leasedReads, PoolStats::leasedWrites, PoolStats::waitingReads)
                .containsExactly(reads, reserve, 1);

        readers.get(0).release();
        oneReadMore.get();
        assertThat(queue(HOME, WRITE)).isNotDone();
        assertThat(pool(HOME).connections()).isEqualTo(size);
    }

    @Test
    void writesMayTakeTheWholePoolAndNoMore() throws Exception {
        start(SIZE + 4);
        List<Held> writers = holdMany(HOME, WRITE, 4);
        Future<Held> fifth = queue(HOME, WRITE);

        writers.get(0).release();

        assertThat(fifth.get().pid()).isEqualTo(writers.get(0).pid());
    }

    @Test
    void aNamedTenantHasFourConnectionsOfWhichReadsGetThree() throws Exception {
        start();
        holdMany("a", READ, 3);
        assertThat(queue("a", READ)).isNotDone();

        assertThat(value(hold("a", WRITE).connection(), "SELECT current_database()"))
                .isEqualTo("a");
        assertThat(queue("a", WRITE)).isNotDone();
        hold(HOME, READ);
        assertThat(pool(HOME).allowance()).isEqualTo(32);
    }

    @Test
    void eachLaneIsServedInOrderAndTheLanesTakeTurns() throws Exception {
        start(SIZE + 1);
        hold(HOME, WRITE).release();
        Held holder = hold(HOME, WRITE);
        List<Future<Held>> queued =
                List.of(queue(HOME, READ), queue(HOME, READ), queue(HOME, WRITE), queue(HOME, WRITE));
        holder.release();

        // Whoever got the one connection out of turn would keep it.
        boolean readFirst = awaitLane() == READ;
        for (int next : readFirst ? List.of(0, 2, 1, 3) : List.of(2, 0, 3, 1)) {
            queued.get(next).get().release();
        }
        assertThat(pool(HOME).waiting()).isZero();
    }

    @Test
    void aRequestIsRefusedAtItsDeadlineWithTheLimitThatItHit() throws Exception {
        start(SIZE + 1, "database.acquire_timeout=400ms");
        holdPatiently(HOME);

        SQLException refusal = catchThrowableOfType(SQLException.class, () -> hold(HOME, WRITE));

        assertThat(refusal.getSQLState()).isEqualTo("53300");
        assertThat((Throwable) refusal)
                .hasMessageContainingAll(SATURATED, HOME, "size of 1", "tenancy.default_tenant.max_connections");
    }

    @Test
    void aFullQueueRefusesAtOnce() throws Exception {
        start(SIZE + 1, "database.max_waiters=1");
        Held holder = hold(HOME, WRITE);
        Future<Held> queued = queue(HOME, WRITE);

        assertThat(catchThrowable(() -> hold(HOME, WRITE))).hasMessageContainingAll(SATURATED, "database.max_waiters");
        holder.release();
        assertThat(queued.get().pid()).isEqualTo(holder.pid());
    }

    @Test
    void theIdleTenantThatWasUsedLongestAgoMakesRoomAndTheDefaultOneDoesNotCount() throws Exception {
        start("tenancy.residency.max_resident=2");
        use(HOME);
        use("a");
        String oldest = use("b");
        use("a");

        use("c");

        eventually(() -> assertThat(frontEnd.pools()).containsOnlyKeys(HOME, "a", "c"));
        eventually(() -> assertThat(Postgres.isRunning(oldest)).isFalse());
        assertThat(use("b")).isNotEqualTo(oldest);
    }

    @Test
    void aBusyTenantStaysLoadedPastTheLimit() throws Exception {
        start("tenancy.residency.max_resident=1");
        Held first = hold("a", WRITE);
        hold("b", WRITE);

        assertThat(frontEnd.pools()).containsOnlyKeys("a", "b");
        assertThat(value(first.connection(), "SELECT pg_backend_pid()")).isEqualTo(first.pid());
        first.release();
        eventually(() -> assertThat(frontEnd.pools()).containsOnlyKeys("b"));
    }

    @Test
    void aTenantThatFillsTheCommonCapYieldsItsShareToAnother() throws Exception {
        start("database.max_connections=2");
        List<Held> greedy = holdMany("a", WRITE, 2);
        Future<Held> greedier = queue("a", WRITE);
        Future<Held> modest = queue("b", WRITE);
        await("a", PoolStats::allowance, 1);

        greedy.get(0).release();

        modest.get();
        assertThat(pool("a").waiting()).isOne();
        greedy.get(1).release();
        assertThat(greedier.get().pid()).isEqualTo(greedy.get(1).pid());
    }

    @Test
    void theServersOwnLimitMakesARequestWait() throws Exception {
        frontEnd = open("limited", List.of("database.acquire_timeout=0"));
        Held first = hold(HOME, WRITE);
        int turnedAway = timesTurnedAway();
        Future<Held> second = queue(HOME, WRITE);
        eventually(() -> assertThat(timesTurnedAway()).isGreaterThan(turnedAway));

        first.release();

        assertThat(second.get().pid()).isEqualTo(first.pid());
    }

    @Test
    void aRefusalNamesTheServersOwnLimit() throws Exception {
        frontEnd = open("limited", List.of("database.acquire_timeout=200ms"));
        holdPatiently(HOME);

        eventually(() -> assertThat(catchThrowable(() -> hold(HOME, WRITE)))
                .hasMessageContainingAll(SATURATED, "its own connection limit"));
    }

    @Test
    void anIdleConnectionIsClosedAndTheNextRequestGetsANewOne() throws Exception {
        start("database.idle_timeout=50ms");
        String pid = use(HOME);

        eventually(() -> assertThat(Postgres.isRunning(pid)).isFalse());
        assertThat(use(HOME)).isNotEqualTo(pid);
    }

    @Test
    void aConnectionPastItsLifetimeFinishesItsTransactionFirst() throws Exception {
        start("database.max_lifetime=300ms");
        Held held = hold(HOME, WRITE);

        assertThat(value(held.connection(), "SELECT pg_backend_pid() FROM pg_sleep(0.35)"))
                .isEqualTo(held.pid());
        held.release();
        assertThat(use(HOME)).isNotEqualTo(held.pid());
        eventually(() -> assertThat(Postgres.isRunning(held.pid())).isFalse());
    }

    @Test
    void aTenantThatDoesNotExistIsAnErrorAtOnce() throws Exception {
        start();

        assertThat(catchThrowableOfType(SQLException.class, () -> hold("nobody", READ))
                        .getSQLState())
                .isEqualTo("3D000");
    }

    private void start(String... settings) throws IOException {
        // The running limit goes by the clock. On a busy machine it takes a holder's statement for a slow read, and
        // changes its lane.
        List<String> all = new ArrayList<>(
                List.of("database.acquire_timeout=0", "database.connect_timeout=1m", "database.limit_running=false"));
        all.addAll(List.of(settings));
        frontEnd = open("postgres", all);
    }

    private Held hold(String tenant, Lane lane) throws SQLException {
        Connection connection = frontEnd.connect(tenant, lane);
        connections.add(connection);
        connection.setAutoCommit(false);
        return new Held(connection, value(connection, "SELECT pg_backend_pid()"));
    }

    /** On a loaded machine the first connect can outlast a short deadline. */
    private void holdPatiently(String tenant) {
        eventually(() -> assertThat(catchThrowable(() -> hold(tenant, WRITE))).isNull());
    }

    private List<Held> holdMany(String tenant, Lane lane, int count) throws SQLException {
        List<Held> held = new ArrayList<>();
        while (held.size() < count) {
            held.add(hold(tenant, lane));
        }
        return held;
    }

    /** Runs one transaction, and returns the process that served it. */
    private String use(String tenant) throws SQLException {
        Held held = hold(tenant, WRITE);
        held.release();
        eventually(() -> assertThat(pool(tenant).leased()).isZero());
        return held.pid();
    }

    /** Starts a request, and returns once it is seen to wait. */
    private Future<Held> queue(String tenant, Lane lane) {
        int before = frontEnd.pools().containsKey(tenant) ? pool(tenant).waiting() : 0;
        Future<Held> request = threads.submit(() -> hold(tenant, lane));
        await(tenant, PoolStats::waiting, before + 1);
        return request;
    }

    private Lane awaitLane() {
        await(HOME, PoolStats::waiting, 3);
        return pool(HOME).waitingReads() == 1 ? READ : WRITE;
    }

    private void await(String tenant, ToIntFunction<PoolStats> count, int expected) {
        eventually(() -> assertThat(count.applyAsInt(pool(tenant))).isEqualTo(expected));
    }

    private PoolStats pool(String tenant) {
        PoolStats pool = frontEnd.pools().get(tenant);
        assertThat(pool).as("the pool of %s", tenant).isNotNull();
        return pool;
    }

    private static int timesTurnedAway() throws IOException {
        return Postgres.SERVER.log().split("too many connections for role", -1).length;
    }
}
