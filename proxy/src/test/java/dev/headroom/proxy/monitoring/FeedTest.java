package dev.headroom.proxy.monitoring;

import static dev.headroom.proxy.rig.Stage.POOL_SIZE;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.Gson;
import dev.headroom.doctor.finding.Finding;
import dev.headroom.doctor.finding.Finding.Kind;
import dev.headroom.proxy.Proxy;
import dev.headroom.proxy.rig.Http;
import dev.headroom.proxy.rig.Postgres;
import dev.headroom.proxy.rig.Send;
import dev.headroom.proxy.rig.Stage;
import dev.headroom.proxy.rig.WireClient;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** What the page is told, and what finding it out does to the pools. Samples are a second apart, so these are slow. */
@Tag("external")
class FeedTest {
    private static final String HTTP = "http.listen=127.0.0.1:0";
    private static final String PROCESS = "\n[pgbouncer]\nauth_type = trust\nunix_socket_dir =";

    private final String database = Postgres.createDatabase("CREATE TABLE t AS SELECT 1 AS n");

    @RegisterExtension
    final Stage stage = new Stage(database);

    private Proxy proxy;

    @Test
    void keepsAHistoryButLeavesTheServerAloneUntilAPageIsOpen() {
        proxy = stage.start(HTTP, POOL_SIZE + 1, "database.acquire_timeout=1s");
        WireClient refused = stage.client();
        WireClient holder = stage.holder();
        assertThat(refused.query("SELECT 1").toString()).contains("53300");
        holder.execute("COMMIT");
        WireClient direct = stage.direct();
        Awaitility.await()
                .during(Duration.ofSeconds(3))
                .until(() -> !lastQueries(direct).toString().contains("wait_event_type"));

        awaitState(state -> assertThat(state.refused()).isEqualTo(1));
        assertThat(state("").history()).hasSizeGreaterThan(1).anySatisfy(point -> {
            assertThat(point.read().refused()).isEqualTo(1);
            assertThat(point.read().waitMillis()).isGreaterThan(200);
        });
        PageData state = state("");
        assertThat(state("?after=" + state.now().at()).history())
                .allMatch(point -> point.at() > state.now().at());
        awaitServerSeen();
        awaitState(unused ->
                assertThat(lastQueries(direct)).singleElement().asString().contains("wait_event_type"));
    }

    @Test
    void aBorrowedBackendChangesNothingForItsClientOrInTheCounts() {
        stage.direct().execute("CREATE ROLE " + database + "_blind");
        proxy = stage.start(HTTP, POOL_SIZE + 1);
        WireClient client = stage.client();
        client.execute(
                "CREATE FUNCTION refuse(text, text) RETURNS bool LANGUAGE sql AS 'SELECT 1 / (random() * 0)::int > 0'");
        client.execute("CREATE OPERATOR = (FUNCTION = refuse, LEFTARG = text, RIGHTARG = text)");
        client.execute("SET search_path = public, pg_catalog; SET ROLE " + database + "_blind");
        String pid = client.value("SELECT pg_backend_pid()");
        client.ask(
                Send.parse("", "SELECT current_user, current_setting('search_path'), pg_backend_pid()"), Send.sync());
        stage.awaitNothingHeld();
        long granted = stage.pool().grantedReads() + stage.pool().grantedWrites();

        awaitServerSeen();

        assertThat(stage.pool().grantedReads() + stage.pool().grantedWrites()).isEqualTo(granted);
        assertThat(client.ask(Send.bind(""), Send.execute(), Send.sync()).toString())
                .contains(database + "_blind", "public, pg_catalog", pid);
    }

    @Test
    void anOpenPageKeepsNoBackendOpen() {
        proxy = stage.start(HTTP, "database.idle_timeout=5s");
        stage.client().execute("SELECT 1");

        awaitServerSeen();

        awaitState(state -> assertThat(state.connections()).isZero());
    }

    @Test
    void seesTheServerThroughAPoolThatIsNeverIdle() throws Exception {
        proxy = stage.start(HTTP, POOL_SIZE + 1);
        AtomicBoolean done = new AtomicBoolean();
        List<Future<Integer>> clients = List.of(stage.client(), stage.client(), stage.client(), stage.client()).stream()
                .map(client -> stage.inBackground(() -> {
                    int requests = 0;
                    while (!done.get()) {
                        assertThat(client.value("SELECT " + ++requests + ", pg_sleep(0.1)"))
                                .isEqualTo("" + requests);
                    }
                    return requests;
                }))
                .toList();
        try {
            awaitFinding(Kind.POOL_TOO_SMALL);
            assertThat(lastQueries(stage.direct())).hasSize(1);
        } finally {
            done.set(true);
        }
        for (Future<Integer> client : clients) {
            assertThat(client.get()).isPositive();
        }
    }

    @Test
    void cannotNameALockUntilAnyPoolHasABackendToAskOn() {
        proxy = stage.start(HTTP, POOL_SIZE + 1, "database.acquire_timeout=60s");
        List<WireClient> blocked = List.of(stage.client(), stage.client());
        blocked.get(0).execute("UPDATE t SET n = length('')");
        stage.direct().execute("BEGIN; LOCK t");
        blocked.forEach(client -> client.send(Send.query("UPDATE t SET n = length('confidential')")));

        awaitFinding(Kind.LONG_HOLDS);
        awaitState(state -> assertThat(state.diagnosis().serverUnseen()).isEqualTo("no connection was free to ask on"));
        assertThat(state("").now().write().waiting()).isEqualTo(1);
        assertThat(Http.get(proxy, "/dashboard/state").body())
                .contains("may be waiting for a lock")
                .doesNotContain("URL");

        stage.client("postgres").execute("SELECT 1");
        awaitFinding(Kind.LOCKS);
        assertThat(Http.get(proxy, "/dashboard/state").body())
                .contains("UPDATE t SET n", "length(?)")
                .doesNotContain("confidential");
    }

    @Test
    void takesNoServerForAnother(@TempDir Path directory) throws IOException {
        String ini = "[databases]\none = SERVER dbname=%s\ntwo = host=localhost port=%d dbname=%1$s" + PROCESS;
        proxy = stage.startIni(directory, ini.formatted(database, Postgres.port()), "\"postgres\" \"\"", HTTP);
        stage.client("one").execute("SELECT 1");
        stage.client("two").execute("SELECT 1");

        awaitState(state -> assertThat(state.diagnosis())
                .isNotNull()
                .extracting(DoctorInput.Result::serverUnseen)
                .isEqualTo("the pools lead to several servers"));
    }

    @Test
    void listsOnlyTheFirstOfManyTenantsAndHolders(@TempDir Path directory) throws IOException {
        String ini = "[databases]\n* = SERVER dbname=%s" + PROCESS;
        proxy = stage.startIni(
                directory, ini.formatted(database), "\"postgres\" \"\"", HTTP, "database.max_connections=50");
        for (int i = 0; i < 30; i++) {
            stage.client("tenant" + i).execute("SELECT 1");
        }

        awaitState(state -> assertThat(state.holders())
                .isNotNull()
                .extracting(Holders::connections)
                .isEqualTo(30));

        PageData state = state("");
        assertThat(state.loadedTenants()).isEqualTo(30);
        assertThat(state.now().write().held()).isEqualTo(30);
        assertThat(state.now().limit()).isEqualTo(50);
        assertThat(state.tenants()).hasSize(ChartedTenants.LENGTH);
        assertThat(state.holders().longest()).hasSize(Holders.MOST_ROWS);
        assertThat(state.holders().longest().get(0).who().tenant()).isEqualTo("tenant0");
        PageData.Tenant one = state.tenants().get(3);
        assertThat(state("?tenant=" + one.name()).history())
                .last()
                .matches(point -> point.write().held() == 1);
    }

    private List<String> lastQueries(WireClient direct) {
        return direct.execute(
                "SELECT query FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()");
    }

    private void awaitFinding(Kind kind) {
        awaitState(state -> {
            assertThat(state.diagnosis()).isNotNull();
            assertThat(state.diagnosis().findings()).map(Finding::kind).contains(kind);
        });
    }

    private void awaitServerSeen() {
        awaitState(state -> assertThat(state.diagnosis())
                .isNotNull()
                .extracting(DoctorInput.Result::serverUnseen)
                .isNull());
    }

    private void awaitState(Consumer<PageData> assertion) {
        Awaitility.await()
                .pollInterval(Duration.ofMillis(200))
                .atMost(Duration.ofSeconds(40))
                .untilAsserted(() -> assertion.accept(state("")));
    }

    private PageData state(String query) {
        return new Gson().fromJson(Http.get(proxy, "/dashboard/state" + query).body(), PageData.class);
    }
}
