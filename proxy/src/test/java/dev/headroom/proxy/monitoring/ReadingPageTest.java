package dev.headroom.proxy.monitoring;

import static dev.headroom.proxy.monitoring.Browser.DESKTOP;
import static dev.headroom.proxy.monitoring.Browser.PHONE;
import static dev.headroom.proxy.rig.Stage.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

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
import java.util.Map;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a reader does with the page, in a real browser: choosing, pausing, pointing and tapping. */
@Tag("external")
class ReadingPageTest {
    private static final String HTTP = "http.listen=127.0.0.1:0";
    private static final String DATABASE = Postgres.createDatabase();
    private static final String LONG = "customer_production_eu_central_1_organisation_";

    @RegisterExtension
    static final Browser browser = new Browser();

    @RegisterExtension
    final Stage stage = new Stage(DATABASE);

    @TempDir
    Path directory;

    /** Every name is a tenant, and leads to the one database. */
    private Proxy startTenants(String... lines) throws IOException {
        String ini = "[databases]\n* = SERVER dbname=%s\n[pgbouncer]\nauth_type = trust\nunix_socket_dir =\n"
                + "pool_mode = transaction\n" + String.join("\n", lines);
        return stage.startIni(directory, ini.formatted(DATABASE), "\"postgres\" \"\"", HTTP);
    }

    private WireClient hold(String tenant, String application) {
        WireClient client = stage.own(
                WireClient.connect(stage.port(), tenant, Map.of("user", "postgres", "application_name", application)));
        client.execute("BEGIN");
        client.execute("SELECT 1");
        return client;
    }

    private static void choose(String tenant) {
        browser.find("#tenants button[data-key='" + tenant + "']").click();
    }

    private static int secondsCharted() {
        return -Integer.parseInt(browser.find("#queue .frame").getDomAttribute("aria-valuemin"));
    }

    @ParameterizedTest
    @ValueSource(ints = {DESKTOP, 800, PHONE})
    void longNamesAreShownInFullAndNothingScrollsSideways(int width) throws IOException {
        Proxy proxy = startTenants();
        hold(LONG + "0001", LONG + "worker");
        hold(LONG + "0002", "web");
        browser.open(Browser.origin(proxy), width);
        browser.awaitText("#holders", LONG + "0002");
        choose(LONG + "0002/postgres");
        browser.awaitText("#scope", LONG + "0002");

        List<String> clipped = browser.run("""
                return [...document.querySelectorAll('.name, tbody td')].filter(node => {
                  const text = document.createRange();
                  text.selectNodeContents(node);
                  const right = text.getBoundingClientRect().right;
                  return right > node.closest('th, td, p').getBoundingClientRect().right + 6 || right > arguments[0];
                }).map(node => node.textContent)""", width);
        assertThat(clipped).isEmpty();
        assertThat(browser.number("document.documentElement.scrollWidth")).isLessThanOrEqualTo(width);
    }

    @Test
    void aQuietTenantStaysChosenThroughAPauseAnUnloadingAndAReload() throws IOException {
        Proxy proxy = startTenants("server_idle_timeout = 1");
        WireClient quiet = hold("quiet", "web");
        browser.open(Browser.origin(proxy), DESKTOP);
        browser.awaitText("#tenants", "quiet");
        choose("quiet/postgres");
        browser.awaitText("#scope", "quiet");
        assertThat(browser.<String>run("return location.hash")).isEqualTo("#tenant=quiet%2Fpostgres");

        browser.find("#pause").click();
        quiet.execute("COMMIT");
        for (int i = 0; i < 49; i++) {
            hold("busy" + i, "web");
        }
        Awaitility.await()
                .during(Duration.ofSeconds(9))
                .atMost(Duration.ofSeconds(30))
                .until(() -> browser.text("#link").startsWith("Paused"));
        browser.find("#pause").click();

        browser.awaitText("#absence", "No pool of this name is loaded");
        assertThat(browser.text("#scope")).isEqualTo("quiet/postgres");
        assertThat(secondsCharted()).isGreaterThanOrEqualTo(9);

        browser.reload();
        browser.awaitText("#scope", "quiet/postgres");
        assertThat(secondsCharted()).isGreaterThanOrEqualTo(9);
        assertThat(browser.text("#tenants tr.chosen")).contains("quiet", "not loaded");

        quiet.execute("BEGIN; SELECT 1");
        browser.awaitText("#use .legend", "Writes 1");
        assertThat(browser.text("#absence")).isEmpty();
    }

    @Test
    void choosingWhilePausedShowsThatTenantAtThePause() throws IOException {
        Proxy proxy = startTenants();
        hold("one", "web");
        hold("two", "web");
        browser.open(Browser.origin(proxy), DESKTOP);
        browser.awaitText("#holders header", "2 connections");
        browser.find("#pause").click();
        String figures = browser.text("#figures");
        String label = browser.text("#link");

        hold("two", "web");
        eventually(() -> assertThat(Http.get(proxy, "/dashboard/state").body()).contains("\"held\":3"));
        choose("two/postgres");

        browser.awaitText("#scope", "two");
        assertThat(browser.text("#use .legend")).contains("Writes 1");
        assertThat(browser.text("#figures")).isEqualTo(figures);
        assertThat(browser.text("#link")).isEqualTo(label).startsWith("Paused at ");
        browser.find("#pause").click();
        browser.awaitText("#use .legend", "Writes 2");
    }

    @Test
    void pausingKeepsTheOutageInViewAndAnOutdatedPageIsNotGreen() {
        Proxy proxy = stage.start(HTTP);
        browser.open(Browser.origin(proxy), DESKTOP);
        browser.awaitText("#verdict", "There is headroom");
        proxy.close();
        browser.awaitText("#link", "Disconnected");

        browser.find("#pause").click();

        assertThat(browser.find("#outage").getText()).contains("does not answer", "Resume to try again");
        assertThat(browser.text("#link")).isEqualTo("Disconnected");
        assertThat(browser.text("#verdict")).isEqualTo("Cannot tell");
    }

    @Test
    void clientsThatAreTurnedAwayAreCountedAndAdviceNamesNoFile() {
        Proxy proxy = stage.start(HTTP, "proxy.max_clients=2");
        browser.open(Browser.origin(proxy), DESKTOP);
        browser.awaitText("#verdict", "There is headroom");
        stage.client();
        stage.client();
        for (int i = 0; i < 3; i++) {
            assertThat(catchThrowable(stage::jdbc)).hasMessageContaining("max_client_conn");
        }

        browser.awaitText("#figures", "Refused3");
        browser.awaitText("#findings", "It turned 3 clients away");
        assertThat(browser.text("#findings"))
                .contains("--set proxy.max_clients=5 in Headroom's command line")
                .doesNotContain("headroom.toml", "URL");
    }

    @Test
    void rowsStayUnderThePointerAndARowOfHoldersExpands() throws IOException {
        Proxy proxy = startTenants("default_pool_size = 4");
        WireClient oldest = hold("m", "oldest");
        List<String> pids = Stream.generate(() -> hold("n", "web").value("SELECT pg_backend_pid()"))
                .limit(4)
                .toList();
        WireClient waiter = stage.client("n");
        browser.open(Browser.origin(proxy), DESKTOP);
        browser.awaitText("#holders header", "5 connections");

        browser.find("#holders button").click();
        assertThat(browser.texts("#holders .detail li > code")).isEqualTo(pids);
        int top = browser.number("document.querySelector('#holders button').getBoundingClientRect().top");

        oldest.execute("COMMIT");
        hold("a", "newest");
        waiter.send(Send.query("SELECT 1"));
        browser.awaitText("#findings", "Idle transactions");
        assertThat(browser.texts("#holders tbody th"))
                .containsExactly("oldest" + "SELECT ?", "web" + "SELECT pg_backend_pid()", "newest" + "SELECT ?");
        assertThat(browser.text("#holders tr.gone")).contains("oldest", "ended");
        assertThat(browser.number("document.querySelector('#holders button').getBoundingClientRect().top"))
                .isBetween(top - 2, top + 2);

        browser.pointAt("#tenants tbody button");
        List<String> order = browser.texts("#tenants tbody th");
        hold("b", "web");
        browser.awaitText("#tenants", "b/postgres");
        assertThat(browser.texts("#tenants tbody th"))
                .startsWith(order.toArray(String[]::new))
                .endsWith("b/postgres");
        assertThat(browser.texts("#holders tbody th")).noneMatch(holder -> holder.contains("oldest"));
    }

    @Test
    void onAPhoneTheChosenChartComesIntoViewAndATapReadsIt() throws IOException {
        Proxy proxy = startTenants();
        hold("one", "web");
        browser.open(Browser.origin(proxy), PHONE);
        browser.awaitText("#tenants", "one");

        browser.tap("#tenants button");
        browser.awaitText("#scope", "one");
        assertThat(browser.number("document.getElementById('use').getBoundingClientRect().top"))
                .isBetween(0, 200);

        eventually(() -> assertThat(secondsCharted()).isGreaterThanOrEqualTo(2));
        for (String chart : List.of("#use", "#wait")) {
            browser.tap(chart + " .frame");
            int before = secondsCharted();
            eventually(() -> assertThat(secondsCharted()).isGreaterThan(before));
            assertThat(browser.text(chart + " .cursor text")).endsWith(" s ago");
        }
    }

    @Test
    void aPasswordThatIsNoLongerAcceptedIsTriedOnceAndPromptsNobody() {
        Proxy proxy = stage.start(HTTP, "http.password=sesame");
        browser.open(Browser.origin(proxy).replace("//", "//headroom:sesame@"), DESKTOP);
        browser.awaitText("#link", "Live");

        stage.reload("http.password=changed");

        browser.awaitText("#outage", "no longer accepts your password");
        assertThat(browser.find("#login").isDisplayed()).isTrue();
        browser.requests();
        browser.run("document.dispatchEvent(new Event('visibilitychange'))");
        Awaitility.await()
                .during(Duration.ofSeconds(3))
                .until(() -> browser.requests().isEmpty());
    }
}
