package dev.headroom.proxy.monitoring;

import static dev.headroom.proxy.monitoring.Browser.DESKTOP;
import static dev.headroom.proxy.rig.Stage.POOL_SIZE;
import static dev.headroom.proxy.rig.Stage.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.proxy.Proxy;
import dev.headroom.proxy.rig.Postgres;
import dev.headroom.proxy.rig.Proxies;
import dev.headroom.proxy.rig.Send;
import dev.headroom.proxy.rig.Stage;
import dev.headroom.proxy.rig.WireClient;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.openqa.selenium.Keys;

/** The page in a real browser, on a real proxy. */
@Tag("external")
class PageTest {
    private static final String HTTP = "http.listen=127.0.0.1:0";
    private static final String DATABASE = Postgres.createDatabase();
    private static final int NARROWEST = 360;

    @RegisterExtension
    static final Browser browser = new Browser();

    @RegisterExtension
    final Stage stage = new Stage(DATABASE);

    @Test
    void followsAPoolFromEmptyToShortAndAsksOnlyItsOwnOrigin() {
        Proxy proxy = stage.start(HTTP, POOL_SIZE + 4, Stage.NO_RUNNING_LIMIT);
        browser.open(Browser.origin(proxy), DESKTOP);
        browser.awaitText("#holders", "No client holds a connection");
        assertThat(browser.text("main")).contains("No tenant is loaded", "No fleet budget");
        assertThat(browser.text("#link")).isEqualTo("Live");

        WireClient waiter = stage.client();
        for (int i = 0; i < 4; i++) {
            stage.holder();
        }
        waiter.send(Send.query("SELECT 'confidential'"));

        browser.awaitText("#findings h3", "Idle transactions");
        browser.awaitText("#queue .legend", "Reads 1");
        browser.awaitText("#holders header", "4 connections");
        assertThat(browser.texts("#use .legend li"))
                .containsExactly("Reads 0", "Writes 4", "Write reserve 1", "Limit 4");
        assertThat(browser.<Number>run("return document.querySelector('#use .area.reserve').getBBox().height")
                        .intValue())
                .isPositive();
        assertThat(browser.text("#tenants tbody")).contains(DATABASE, "4 of 4");
        assertThat(browser.texts("#holders tbody tr"))
                .singleElement()
                .asString()
                .startsWith("unnamedSELECT ?4")
                .contains("idle in transaction", "postgres", "127.0.0.1");
        assertThat(browser.text("body")).doesNotContain("confidential", "undefined", "NaN", "null");
        assertThat(browser.console()).isEmpty();
        assertThat(browser.requests()).isNotEmpty().allMatch(url -> url.startsWith(Browser.origin(proxy)));
    }

    @Test
    void showsMarkupInNamesAsTextAndFitsAPhone() {
        String database = "<img src=/d onerror=document.title=1>&amp;'";
        String role = "</td><script>document.title=2</script>";
        String application = "\"><svg onload=document.title=3><a href=/a>wwwwwwwwwwwwwwwwwww";
        stage.direct().execute("CREATE DATABASE \"" + database + "\"");
        stage.direct().execute("CREATE ROLE \"" + role + "\" LOGIN");
        Proxy proxy = stage.start(HTTP, "tenancy.databases.max_connections=1");
        Map<String, String> startup = Map.of("user", role, "application_name", application);
        WireClient waiter = stage.own(WireClient.connect(stage.port(), database, startup));
        stage.own(WireClient.connect(stage.port(), database, startup)).execute("SELECT pg_advisory_lock(1)");
        waiter.send(Send.query("SELECT 1"));

        browser.open(Browser.origin(proxy), NARROWEST);

        browser.awaitText("#holders tbody", "advisory lock");
        assertThat(browser.texts("#holders .name")).containsExactly(application, database, role, "127.0.0.1");
        browser.awaitText("#findings", database);
        browser.find("#tenants button").click();
        browser.awaitText("#scope", database);
        assertThat(browser.texts("main img, main script, main a, [onload], [onerror]"))
                .isEmpty();
        assertThat(browser.<Number>run("return document.documentElement.scrollWidth")
                        .intValue())
                .isLessThanOrEqualTo(NARROWEST);
        assertThat(browser.console()).isEmpty();
        assertThat(browser.requests()).allMatch(url -> url.matches(Browser.origin(proxy) + "(dashboard/.*)?"));
    }

    @Test
    void worksByKeyboardBehindAPasswordAndShowsTheFleet() {
        String[] fleet = {"fleet.budget=150", "fleet.name=page"};
        stage.own(Proxies.start(DATABASE, fleet));
        Proxy proxy = stage.start(HTTP, "http.password=sesame", fleet[0], fleet[1]);
        stage.holder();
        browser.open(Browser.origin(proxy).replace("//", "//headroom:sesame@"), DESKTOP);
        browser.awaitText("#fleet header", "2 instances");
        assertThat(browser.text("#fleet")).contains("of a budget of 150", "This one", "PID ");

        browser.awaitText("#tenants", DATABASE);
        browser.find("#tenants button").sendKeys(Keys.ENTER);
        browser.awaitText("#scope", DATABASE);
        assertThat(browser.texts("#tenants button[aria-pressed=true]:focus")).containsExactly(DATABASE);

        eventually(() -> {
            browser.find("#use .frame").sendKeys(Keys.END, Keys.ARROW_LEFT);
            assertThat(browser.find("#use .frame").getDomAttribute("aria-valuetext"))
                    .matches("\\d+ s ago: Reads 0, Writes 1, .*");
        });

        browser.find("#pause").sendKeys(Keys.SPACE);
        assertThat(browser.text("#link")).startsWith("Paused");
        browser.find("#pause").sendKeys(Keys.SPACE);
        browser.awaitText("#link", "Live");
        assertThat(browser.console()).isEmpty();
    }

    @Test
    void saysWhenTheProxyIsGoneAndKeepsTheChosenTenantWhenItIsBack() {
        Proxy proxy = stage.start(HTTP);
        stage.client().execute("SELECT 1");
        browser.open(Browser.origin(proxy), DESKTOP);
        browser.awaitText("#tenants", DATABASE);
        browser.find("#tenants button").click();
        browser.awaitText("#scope", DATABASE);

        proxy.close();
        browser.awaitText("#link", "Disconnected");
        assertThat(browser.find("#outage").getText()).contains("does not answer", "What you see is from");

        stage.start("http.listen=127.0.0.1:" + proxy.httpAddress().getPort());
        browser.awaitText("#link", "Live");
        assertThat(browser.text("main")).doesNotContain("All tenants");
        browser.awaitText("#absence", "No pool of this name is loaded");
        assertThat(browser.find("#outage").isDisplayed()).isFalse();
    }
}
