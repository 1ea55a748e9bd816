package dev.headroom.proxy.monitoring;

import static dev.headroom.proxy.rig.Stage.POOL_SIZE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.proxy.Proxy;
import dev.headroom.proxy.rig.Postgres;
import dev.headroom.proxy.rig.Send;
import dev.headroom.proxy.rig.Stage;
import dev.headroom.proxy.rig.WireClient;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The panel of queries in a real browser. */
@Tag("external")
class QueriesPageTest {
    private static final String DATABASE = Postgres.createDatabase();
    private static final String MARKUP = "<img src=/x onerror=document.title=1>";

    @RegisterExtension
    static final Browser browser = new Browser();

    @RegisterExtension
    final Stage stage = new Stage(DATABASE);

    @ParameterizedTest
    @ValueSource(ints = {Browser.DESKTOP, Browser.PHONE})
    void itNamesTheCulpritAndGivesALineThatTheConsoleTakes(int width) {
        Proxy proxy = stage.start("http.listen=127.0.0.1:0", "proxy.admin_users=postgres", POOL_SIZE + 8);
        browser.open(Browser.origin(proxy), width);
        browser.awaitText("#queries", "No statement has run");
        String columns = IntStream.range(0, 60)
                .mapToObj(i -> "now() AS a_long_name_" + i)
                .collect(Collectors.joining(","));
        for (int i = 0; i < 4; i++) {
            WireClient exporter = stage.client();
            exporter.execute("BEGIN");
            exporter.execute("SELECT lower('A')");
            exporter.execute("SELECT 'confidential' AS \"" + MARKUP + "\", " + columns + " /*action='export%27s'*/");
        }
        stage.client().execute("SELECT 1 /*action='" + MARKUP + "'*/");

        browser.awaitText("#queries tbody tr:first-child", "SELECT ? AS \"" + MARKUP);
        press("#queries tbody button", width);
        browser.awaitText("#queries .detail", "in transactions that begin with query");
        WireClient console = stage.client("pgbouncer");
        console.execute(browser.text("#queries .detail .command"));
        browser.awaitText("#queries .throttles", "4 held, 0 waiting");
        stage.client().send(Send.query("SELECT lower('B')"));
        browser.awaitText("#queries .throttles", "4 held, 1 waiting");
        console.execute(browser.text("#queries .throttles .command"));
        Stage.eventually(
                () -> assertThat(browser.texts("#queries .throttles li")).isEmpty());
        assertFits(width);

        press("#queries button[data-key=TAG]", width);
        browser.awaitText("#queries tbody", "action=" + MARKUP);
        press("#queries tbody button", width);
        browser.awaitText(
                "#queries .detail .command", "tag='action=export''s' database='" + DATABASE + "' max_connections=2;");
        console.execute(browser.text("#queries .detail .command"));
        browser.awaitText("#queries .throttles", "4 held, 0 waiting");
        stage.client().send(Send.query("SELECT 1 /*action='export%27s'*/"));
        browser.awaitText("#queries .throttles", "4 held, 1 waiting");
        assertFits(width);

        press("#queries button[data-key=LAST_FIVE_MINUTES]", width);
        press("#queries button[data-key=APPLICATION]", width);
        browser.awaitText("#queries tbody", "unnamed");
        assertThat(browser.texts("#queries [aria-pressed=true]")).containsExactly("Application", "5 min");
        assertThat(browser.text("#holders")).contains("action=export's", "SELECT ? AS");
        assertThat(browser.text("body")).doesNotContain("confidential", "undefined", "NaN", "null");
        assertThat(browser.texts("main img")).isEmpty();
        assertThat(browser.console()).isEmpty();
    }

    private static void press(String selector, int width) {
        if (width == Browser.PHONE) {
            browser.tap(selector);
        } else {
            browser.find(selector).click();
        }
    }

    private static void assertFits(int width) {
        assertThat(browser.number("document.documentElement.scrollWidth")).isLessThanOrEqualTo(width);
        assertThat(browser.number(
                        "Math.max(...[...document.querySelectorAll('#queries :is(td, th[role=rowheader], li)')]"
                                + ".map(cell => cell.scrollWidth - cell.clientWidth))"))
                .as("the widest overflow of a cell")
                .isLessThanOrEqualTo(1);
    }
}
