package dev.headroom.contract;

import static dev.headroom.contract.Postgres.HOME;
import static dev.headroom.contract.Postgres.eventually;
import static dev.headroom.contract.Postgres.value;
import static dev.headroom.core.admission.Lane.READ;
import static dev.headroom.core.admission.Lane.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.headroom.contract.Scrape.Series;
import io.netty.pkitesting.CertificateBuilder;
import io.netty.pkitesting.X509Bundle;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Both front ends go through the same events, and what they export then is held against all that reads it. */
@Timeout(120)
class MetricsTest {
    private static final Path ALERTS = Path.of("../monitoring/alerts.yml");
    private static final Path GRAFANA = Path.of("../monitoring/grafana.json");
    private static final Pattern SELECTOR = Pattern.compile("(headroom_\\w+)(?:\\{([^}]*)})?");
    private static final Pattern MATCHER = Pattern.compile("(\\w+)[=!~]+\"([^\"]*)\"");
    private static final String ODD = "o\"d\\d\n} 1 é";

    private static Scrape proxy;
    private static Scrape jdbc;

    @BeforeAll
    static void scrapeBoth(@TempDir Path directory) throws Exception {
        X509Bundle certificate = new CertificateBuilder()
                .subject("CN=proxy")
                .setIsCertificateAuthority(true)
                .buildSelfSigned();
        Path pem = Files.writeString(
                directory.resolve("proxy.pem"), certificate.getCertificatePEM() + certificate.getPrivateKeyPEM());
        try (Connection admin = Postgres.SERVER.connect(HOME)) {
            admin.createStatement().execute("CREATE DATABASE \"" + ODD.replace("\"", "\"\"") + "\" STRATEGY FILE_COPY");
        }
        List<String> settings = List.of(
                "tenancy.default_tenant.max_connections=1",
                "tenancy.residency.max_resident=1",
                "database.max_waiters=1",
                "database.acquire_timeout=1m",
                "metrics.max_tenants=2",
                "database.password_command=echo unused",
                "fleet.budget=40",
                "fleet.name=metrics");
        try (FrontEnd frontEnd = new ProxyFrontEnd(
                "postgres",
                Stream.concat(
                                settings.stream(),
                                Stream.of(
                                        "http.listen=0",
                                        "proxy.client_tls_sslmode=allow",
                                        "proxy.client_tls_cert_file=" + pem,
                                        "proxy.client_tls_key_file=" + pem))
                        .toList())) {
            proxy = exercise(frontEnd);
        }
        try (FrontEnd frontEnd = new JdbcContractTest().open("postgres", settings)) {
            jdbc = exercise(frontEnd);
        }
    }

    /** Ends with one write in progress, one that waits and one that was refused. */
    private static Scrape exercise(FrontEnd frontEnd) throws Exception {
        for (String tenant : List.of("a", ODD, "b", "c")) {
            try (Connection connection = frontEnd.connect(tenant, READ)) {
                connection.setAutoCommit(false);
                value(connection, "SELECT pg_sleep(0.03)");
                connection.commit();
            }
            eventually(() -> assertThat(frontEnd.pools().get(tenant).leased()).isZero());
        }
        ExecutorService thread = Executors.newSingleThreadExecutor();
        try (Connection holder = frontEnd.connect(HOME, WRITE)) {
            holder.setAutoCommit(false);
            value(holder, "SELECT 1");
            Future<String> waiter = thread.submit(() -> write(frontEnd));
            eventually(() -> assertThat(frontEnd.pools().get(HOME).waiting()).isOne());
            assertThatThrownBy(() -> write(frontEnd)).hasMessageContaining("saturated");
            Scrape scrape = new Scrape(frontEnd.metrics());
            holder.commit();
            holder.close();
            waiter.get();
            return scrape;
        } finally {
            thread.shutdown();
        }
    }

    private static String write(FrontEnd frontEnd) throws SQLException {
        try (Connection connection = frontEnd.connect(HOME, WRITE)) {
            connection.setAutoCommit(false);
            return value(connection, "SELECT 1");
        }
    }

    static List<Scrape> both() {
        return List.of(proxy, jdbc);
    }

    @Test
    void theJdbcPoolHasEverySeriesThatIsNotTheProxysOwn() {
        assertThat(jdbc.headings().stream().filter(line -> !line.contains("headroom_jdbc_unconfirmed_refusals")))
                .containsExactlyInAnyOrderElementsOf(proxy.headings().stream()
                        .filter(line -> !line.contains("headroom_proxy_"))
                        .toList());
        assertThat(jdbc.samples().keySet().stream()
                        .filter(series -> !series.name().startsWith("headroom_jdbc_unconfirmed_refusals"))
                        .collect(Collectors.toSet()))
                .isEqualTo(proxy.samples().keySet().stream()
                        .filter(series -> !series.name().startsWith("headroom_proxy_"))
                        .collect(Collectors.toSet()));
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("both")
    void theFiguresAreThoseOfTheEvents(Scrape scrape) {
        assertThat(scrape.sum("headroom_pool_connections", "kind=default", "state=writing"))
                .isOne();
        assertThat(scrape.sum("headroom_pool_waiting", "tenant=postgres", "lane=write"))
                .isOne();
        assertThat(scrape.sum("headroom_pool_refusals_total"))
                .isEqualTo(scrape.sum("headroom_pool_refusals_total", "lane=write", "limit=queue"))
                .isOne();
        assertThat(scrape.sum("headroom_pool_hold_seconds_count", "tenant=a", "lane=read")
                        - scrape.sum("headroom_pool_hold_seconds_bucket", "tenant=a", "lane=read", "le=0.025"))
                .isOne();
        assertThat(scrape.sum("headroom_pool_hold_seconds_sum", "kind=other", "lane=read"))
                .isGreaterThanOrEqualTo(0.06);
        assertThat(scrape.sum("headroom_pool_size", "tenant=o\\\"d\\\\d\\n} 1 é"))
                .isZero();
        assertThat(scrape.sum("headroom_pool_size", "kind=other")).isEqualTo(4);
        assertThat(scrape.sum("headroom_tenant_loads_total")).isEqualTo(4);
        assertThat(scrape.sum("headroom_tenant_unloads_total")).isEqualTo(3);
        assertThat(scrape.sum("headroom_fleet_budget")).isEqualTo(40);
        assertThat(scrape.sum("headroom_fleet_state")).isOne();
        assertThat(scrape.sum("headroom_common_cap")).isInfinite();
    }

    @Test
    void everyMetricAndLabelValueThatRulesAndPanelsNameExists() throws IOException {
        Set<Series> exported = proxy.samples().keySet();
        String queries = Files.readString(ALERTS) + Files.readString(GRAFANA).replace("\\\"", "\"");
        List<MatchResult> selectors = SELECTOR.matcher(queries).results().toList();

        assertThat(selectors).hasSizeGreaterThan(40).allSatisfy(selector -> {
            List<Series> named = exported.stream()
                    .filter(series -> series.name().equals(selector.group(1)))
                    .toList();
            assertThat(named).as(selector.group()).isNotEmpty();
            MATCHER.matcher(String.valueOf(selector.group(2)))
                    .results()
                    .filter(matcher -> !matcher.group(2).startsWith("$"))
                    .forEach(matcher -> assertThat(named)
                            .map(series -> series.labels().get(matcher.group(1)))
                            .contains(matcher.group(2).split("\\|")));
        });
    }

    @Test
    void theManualListsEveryMetricAndAlert() throws IOException {
        Stream<String> metrics = proxy.headings().stream().map(line -> line.split(" ", -1)[2]);
        Stream<String> alerts = Pattern.compile("alert: (\\w+)")
                .matcher(Files.readString(ALERTS))
                .results()
                .map(alert -> alert.group(1));

        assertThat(Files.readString(Path.of("../docs/monitoring.md")))
                .contains(Stream.concat(metrics, alerts)
                        .map(name -> "`" + name + "`")
                        .toList());
    }

    @Tag("external")
    @ParameterizedTest(name = "{index}")
    @MethodSource("both")
    void promtoolAcceptsTheExposition(Scrape scrape) throws Exception {
        promtool(scrape.text(), "check", "metrics");
    }

    @Tag("external")
    @Test
    void eachAlertFiresWhenItShouldAndNotBefore() throws Exception {
        promtool("", "check", "rules", ALERTS.toString());
        promtool("", "test", "rules", "src/test/resources/alerts-test.yml");
    }

    @Tag("external")
    @Test
    void everyPanelsQueryIsValid(@TempDir Path directory) throws Exception {
        List<String> rules = Pattern.compile("\"expr\": (\"(?:[^\"\\\\]|\\\\.)*\")")
                .matcher(Files.readString(GRAFANA).replace("$__rate_interval", "1m"))
                .results()
                .map(query -> "{record: panel, expr: " + query.group(1) + "}")
                .toList();
        Path file = Files.writeString(directory.resolve("panels.yml"), "groups: [{name: all, rules: " + rules + "}]");

        assertThat(rules).hasSizeGreaterThan(20);
        promtool("", "check", "rules", "--lint=none", file.toString());
    }

    private static void promtool(String input, String... arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of("promtool"));
        command.addAll(List.of(arguments));
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        try (OutputStream in = process.getOutputStream()) {
            in.write(input.getBytes(StandardCharsets.UTF_8));
        }
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
    }
}
