package dev.headroom.cli.demo;

import static dev.headroom.embedded.EmbeddedServer.HOST;
import static dev.headroom.embedded.EmbeddedServer.SUPERUSER;

import dev.headroom.embedded.EmbeddedServer;
import dev.headroom.proxy.Proxy;
import dev.headroom.proxy.config.Configuration;
import dev.headroom.proxy.config.ProxyConfig;
import java.io.IOException;
import java.io.PrintWriter;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Starts PostgreSQL, the proxy and the load, and plays the scenes round and round. */
public final class Show {
    private static final int POOL_SIZE = 32;
    private static final String DATABASE = "postgres";
    private static final Duration WARM_UP = Duration.ofSeconds(3);
    private static final Duration LONGEST_SCENE = Duration.ofSeconds(3);
    private static final Duration FRAME = Duration.ofMillis(250);

    /** Lets the requests of the scene before drain. */
    private static final Duration SETTLE = Duration.ofMillis(150);

    private final PrintWriter out;
    private final boolean redraw;
    private final BlockingQueue<?> stop;

    /** Keeps the machine's other users out of a server on which the demo's user can run programs. */
    private final String password = UUID.randomUUID().toString().replace("-", "");

    /** Anything that arrives in {@code stop} ends the show. */
    public Show(PrintWriter out, boolean redraw, BlockingQueue<?> stop) {
        this.out = out;
        this.redraw = redraw;
        this.stop = stop;
    }

    /** Runs for {@code length} after the warm-up, or until it is stopped if that is null. */
    public void run(@Nullable Duration length) throws IOException, SQLException, InterruptedException {
        out.println("Starting PostgreSQL and Headroom...");
        try (EmbeddedServer server = EmbeddedServer.startWithPassword(password, Map.of("max_wal_size", "128MB"));
                Proxy proxy = Proxy.start(config(server, Scene.RESERVE_ON));
                Load load = new Load()) {
            String address = HOST + ":" + proxy.addresses().get(0).getPort() + "/" + DATABASE;
            load.start("jdbc:postgresql://" + address, SUPERUSER, password);
            introduce(address);
            Table table = new Table(out, redraw);
            if (!warmUp(load)) {
                return;
            }
            // Whole rounds, so that the table is complete when the time is up.
            Scene[] scenes = Scene.values();
            long rounds = length == null
                    ? Long.MAX_VALUE
                    : length.minusNanos(1).dividedBy(LONGEST_SCENE.multipliedBy(scenes.length)) + 1;
            Duration each = length == null ? LONGEST_SCENE : length.dividedBy(rounds * scenes.length);
            for (long round = 0; round < rounds; round++) {
                for (Scene scene : scenes) {
                    proxy.reload(config(server, scene));
                    if (!play(scene, each, load, table)) {
                        return;
                    }
                }
            }
        } finally {
            if (redraw) {
                out.print(Table.CLEAR_LINE); // the terminal's ^C
                out.flush();
            }
        }
    }

    private ProxyConfig config(EmbeddedServer server, Scene scene) {
        return Configuration.load(
                        null,
                        Map.of(),
                        List.of(
                                "database.url=" + url(HOST + ":" + server.port() + "/" + DATABASE),
                                "database.write_reserve_percent=" + scene.reservePercent,
                                "tenancy.default_tenant.max_connections=" + POOL_SIZE,
                                "proxy.listen=" + HOST + ":0"))
                .proxy();
    }

    private String url(String address) {
        return "postgresql://" + SUPERUSER + ":" + password + "@" + address;
    }

    private void introduce(String address) {
        out.printf(
                "%n%d writers share a pool of %d with %d readers whose queries take %d ms each.%n"
                        + "The write reserve keeps %d%% of the pool from the readers. Join in with:%n%n"
                        + "  psql %s%n%nCtrl-C stops the demo and removes its database.%n%n",
                Load.WRITERS, POOL_SIZE, Load.READERS, Load.READ_MILLIS, Scene.RESERVE_ON.reservePercent, url(address));
    }

    /** Opens the pool and gets both paths compiled, so that the first scene is not the slowest. */
    private boolean warmUp(Load load) throws InterruptedException {
        if (!pause(WARM_UP.dividedBy(3))) {
            return false;
        }
        load.readers(false);
        return pause(WARM_UP.multipliedBy(2).dividedBy(3));
    }

    /** Returns false if the show was stopped. */
    private boolean play(Scene scene, Duration length, Load load, Table table)
            throws SQLException, InterruptedException {
        load.readers(scene.readers);
        if (!pause(SETTLE)) {
            return false;
        }
        load.startMeasuring();
        Duration measured = length.minus(SETTLE);
        long frames = Math.max(1, measured.dividedBy(FRAME));
        for (long frame = 1; frame <= frames; frame++) {
            if (!pause(measured.dividedBy(frames))) {
                return false;
            }
            table.show(scene, load.figures(), frame == frames);
        }
        return true;
    }

    private boolean pause(Duration length) throws InterruptedException {
        return stop.poll(length.toNanos(), TimeUnit.NANOSECONDS) == null;
    }
}
