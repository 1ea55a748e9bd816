package dev.headroom.proxy.monitoring;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.headroom.proxy.Proxy;
import dev.headroom.proxy.rig.Stage;
import java.io.File;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.openqa.selenium.By;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;

/** Debian's Chromium, headless, and able to reach nothing but this machine. One serves all tests of a class. */
final class Browser implements BeforeAllCallback, AfterAllCallback {
    static final int DESKTOP = 1280;
    static final int PHONE = 390;

    private ChromeDriver driver;

    @Override
    public void beforeAll(ExtensionContext context) {
        // With both programs named, Selenium looks for neither.
        ChromeOptions options = new ChromeOptions()
                .setBinary("/usr/bin/chromium")
                .addArguments(
                        "--headless",
                        "--no-sandbox", // which root cannot have, and most containers forbid
                        "--disable-gpu",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-domain-reliability",
                        "--disable-extensions",
                        "--disable-sync",
                        "--no-proxy-server",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        options.setCapability("goog:loggingPrefs", Map.of("browser", "ALL", "performance", "ALL"));
        driver = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(new File("/usr/bin/chromedriver"))
                        .build(),
                options);
    }

    static String origin(Proxy proxy) {
        return "http://127.0.0.1:" + proxy.httpAddress().getPort() + "/";
    }

    /** Forgets what earlier pages did. */
    void open(String url, int width) {
        driver.get("about:blank");
        console();
        requests();
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", 900, "deviceScaleFactor", 1, "mobile", width == PHONE));
        driver.executeCdpCommand("Emulation.setTouchEmulationEnabled", Map.of("enabled", width == PHONE));
        driver.get(url);
    }

    void reload() {
        driver.navigate().refresh();
    }

    void pointAt(String selector) {
        new Actions(driver)
                .scrollToElement(find(selector))
                .moveToElement(find(selector))
                .perform();
    }

    /** With a finger, on its middle. */
    void tap(String selector) {
        List<Number> middle = run("""
                const node = document.querySelector(arguments[0]);
                node.scrollIntoView({block: 'center'});
                const box = node.getBoundingClientRect();
                return [box.x + box.width / 2, box.y + box.height / 2]""", selector);
        Map<String, Number> finger = Map.of("x", middle.get(0), "y", middle.get(1));
        driver.executeCdpCommand(
                "Input.dispatchTouchEvent", Map.of("type", "touchStart", "touchPoints", List.of(finger)));
        driver.executeCdpCommand("Input.dispatchTouchEvent", Map.of("type", "touchEnd", "touchPoints", List.of()));
    }

    void awaitText(String selector, String text) {
        Stage.eventually(() -> assertThat(text(selector)).contains(text));
    }

    int number(String expression) {
        return this.<Number>run("return " + expression).intValue();
    }

    WebElement find(String selector) {
        return driver.findElement(By.cssSelector(selector));
    }

    /** Of each match, all read at one moment. */
    List<String> texts(String selector) {
        return run("return [...document.querySelectorAll(arguments[0])].map(node => node.textContent)", selector);
    }

    String text(String selector) {
        return String.join("\n", texts(selector));
    }

    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    <T> T run(String script, Object... arguments) {
        return (T) driver.executeScript(script, arguments);
    }

    /** What has been logged since the last call: errors, warnings and breaches of the content policy too. */
    List<String> console() {
        return log("browser");
    }

    /** The URLs that have been asked for since the last call. */
    List<String> requests() {
        return log("performance").stream()
                .map(line -> JsonParser.parseString(line).getAsJsonObject().getAsJsonObject("message"))
                .filter(event -> event.get("method").getAsString().equals("Network.requestWillBeSent"))
                .map(Browser::url)
                .toList();
    }

    private static String url(JsonObject event) {
        return event.getAsJsonObject("params")
                .getAsJsonObject("request")
                .get("url")
                .getAsString();
    }

    private List<String> log(String name) {
        return driver.manage().logs().get(name).getAll().stream()
                .map(LogEntry::getMessage)
                .toList();
    }

    @Override
    public void afterAll(ExtensionContext context) {
        if (driver != null) {
            driver.quit();
        }
    }
}
