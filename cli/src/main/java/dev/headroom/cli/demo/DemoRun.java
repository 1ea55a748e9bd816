package dev.headroom.cli.demo;

import static dev.headroom.embedded.EmbeddedServer.HOST;
import static dev.headroom.embedded.EmbeddedServer.SUPERUSER;
import static java.util.Objects.requireNonNull;

import dev.headroom.embedded.EmbeddedServer;
import dev.headroom.proxy.Proxy;
import dev.headroom.proxy.config.Configuration;
import dev.headroom.proxy.config.ProxyConfig;
import java.io.IOException;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Starts PostgreSQL, the proxy and the load, and plays the phases round and round. */
public final class DemoRun {
    private static final int POOL_SIZE = 32;
    private static final int BUDGET = 72;
    private static final String DATABASE = "shop";
    private static final Duration WARM_UP = Duration.ofSeconds(3);
    private static final Duration MEASURED_PHASE = Duration.ofSeconds(3);

    /** Once the table is full, a run with no end slows down to what the dashboard's charts and findings can follow. */
    private static final Duration INTERACTIVE_PHASE = Duration.ofSeconds(20);

    private static final Duration FRAME = Duration.ofMillis(250);

    /** Lets the requests of the phase before drain, and the limit find its level. */
    private static final Duration SETTLE = Duration.ofMillis(1200);

    private final PrintWriter out;
    private final boolean redraw;
    private final BlockingQueue<?> stop;

    /** Keeps the machine's other users out of a server on which the demo's user can run programs. */
    private final String password = UUID.randomUUID().toString().replace("-", "");

    /** Anything that arrives in {@code stop} ends the run. */
    public DemoRun(PrintWriter out, boolean redraw, BlockingQueue<?> stop) {
        this.out = out;
        this.redraw = redraw;
        this.stop = stop;
    }

    /** Runs for {@code length} after the warm-up, or until it is stopped if that is null. */
    public void run(@Nullable Duration length) throws IOException, SQLException, InterruptedException {
        out.println("Starting PostgreSQL and Headroom...");
        try (EmbeddedServer server = EmbeddedServer.startWithPassword(password, Map.of("max_wal_size", "128MB"))) {
            createDatabases(server);
            try (Proxy proxy = Proxy.start(config(server, DemoPhase.PROTECTED));
                    Proxy second = Proxy.start(config(server));
                    OtherTenants otherTenants = new OtherTenants(login());
                    MeasuredLoad load = new MeasuredLoad(login())) {
                otherTenants.start(address(proxy), address(second));
                load.start(address(proxy) + DATABASE);
                introduce(proxy);
                perform(length, load, phase -> proxy.reload(config(server, phase)));
            }
        } finally {
            if (redraw) {
                out.print(ResultsTable.CLEAR_LINE); // the terminal's ^C
                out.flush();
            }
        }
    }

    private void perform(@Nullable Duration length, MeasuredLoad load, Consumer<DemoPhase> enter)
            throws SQLException, InterruptedException {
        ResultsTable table = new ResultsTable(out, redraw);
        if (!warmUp(load)) {
            return;
        }
        // Whole rounds, so that the table is complete when the time is up.
        DemoPhase[] phases = DemoPhase.values();
        long rounds = length == null
                ? Long.MAX_VALUE
                : length.minusNanos(1).dividedBy(MEASURED_PHASE.multipliedBy(phases.length)) + 1;
        for (long round = 0; round < rounds; round++) {
            Duration each = length != null
                    ? length.dividedBy(rounds * phases.length)
                    : round == 0 ? MEASURED_PHASE : INTERACTIVE_PHASE;
            for (DemoPhase phase : phases) {
                enter.accept(phase);
                if (!play(phase, each, load, table)) {
                    return;
                }
            }
        }
    }

    private void createDatabases(EmbeddedServer server) throws SQLException {
        String url = "jdbc:postgresql://" + HOST + ":" + server.port() + "/postgres";
        try (Connection connection = DriverManager.getConnection(url, login());
                Statement statement = connection.createStatement()) {
            statement.execute("create database " + DATABASE);
            for (String tenant : OtherTenants.TENANTS) {
                statement.execute("create database " + tenant);
            }
        }
    }

    /** For the instance that is measured and watched. */
    private ProxyConfig config(EmbeddedServer server, DemoPhase phase) {
        return config(
                server,
                Stream.concat(phase.settings().stream(), Stream.of("http.listen=" + HOST + ":0"))
                        .toArray(String[]::new));
    }

    private ProxyConfig config(EmbeddedServer server, String... more) {
        List<String> settings = new ArrayList<>(List.of(
                "database.url=" + url(HOST + ":" + server.port() + "/" + DATABASE),
                "tenancy.default_tenant.max_connections=" + POOL_SIZE,
                "fleet.budget=" + BUDGET,
                "proxy.listen=" + HOST + ":0"));
        settings.addAll(List.of(more));
        return Configuration.load(null, Map.of(), settings).proxy();
    }

    private Properties login() {
        Properties login = new Properties();
        login.putAll(Map.of("user", SUPERUSER, "password", password));
        return login;
    }

    /** A database's name goes after it. */
    private static String address(Proxy proxy) {
        return HOST + ":" + proxy.addresses().get(0).getPort() + "/";
    }

    private String url(String address) {
        return "postgresql://" + SUPERUSER + ":" + password + "@" + address;
    }

    private void introduce(Proxy proxy) {
        out.printf(
                "%n%d writers share a pool of %d with %d readers whose queries keep a processor busy.%n"
                        + "Headroom holds the readers back as far as the writers need. A few quiet tenants%n"
                        + "and a second instance share the server. Watch the dashboard, or join in:%n%n"
                        + "  http://%s:%d/%n  psql %s%n%nCtrl-C stops the demo and removes its databases.%n%n",
                MeasuredLoad.WRITERS,
                POOL_SIZE,
                MeasuredLoad.READERS,
                HOST,
                requireNonNull(proxy.httpAddress()).getPort(),
                url(address(proxy) + DATABASE));
    }

    /** Opens the pool and gets both paths compiled, so that the first phase is not the slowest. */
    private boolean warmUp(MeasuredLoad load) throws InterruptedException {
        if (!pause(WARM_UP.dividedBy(3))) {
            return false;
        }
        load.readers(false);
        return pause(WARM_UP.multipliedBy(2).dividedBy(3));
    }

    /** Returns false if the run was stopped. */
    private boolean play(DemoPhase phase, Duration length, MeasuredLoad load, ResultsTable table)
            throws SQLException, InterruptedException {
        load.readers(phase.readers);
        Duration settling = Collections.min(List.of(SETTLE, length.dividedBy(2)));
        if (!pause(settling)) {
            return false;
        }
        load.startMeasuring();
        Duration measured = length.minus(settling);
        long frames = Math.max(1, measured.dividedBy(FRAME));
        for (long frame = 1; frame <= frames; frame++) {
            if (!pause(measured.dividedBy(frames))) {
                return false;
            }
            table.show(phase, load.figures(), frame == frames);
        }
        return true;
    }

    private boolean pause(Duration length) throws InterruptedException {
        return stop.poll(length.toNanos(), TimeUnit.NANOSECONDS) == null;
    }
}
