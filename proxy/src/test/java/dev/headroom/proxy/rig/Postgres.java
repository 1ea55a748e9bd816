package dev.headroom.proxy.rig;

import dev.headroom.embedded.EmbeddedServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The server that tests share: the embedded one, or the one in the directory that -Dpostgres.bin names. It trusts
 * everybody. A test that restarts its server or changes who may log in starts one of its own.
 */
public final class Postgres {
    private static final AtomicInteger DATABASES = new AtomicInteger();
    private static final EmbeddedServer SHARED = start(Map.of("max_connections", "200", "autovacuum", "off"));

    private Postgres() {}

    public static EmbeddedServer start(Map<String, String> settings) {
        String bin = System.getProperty("postgres.bin", "");
        try {
            return bin.isEmpty() ? EmbeddedServer.start(settings) : EmbeddedServer.start(Path.of(bin), settings);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static int port() {
        return SHARED.port();
    }

    /** The major version. */
    public static int version() {
        try (WireClient admin = connect("postgres")) {
            return Integer.parseInt(admin.value("SHOW server_version_num")) / 10_000;
        }
    }

    public static WireClient connect(String database) {
        return WireClient.connect(port(), database);
    }

    /** Creates a database, runs the statements in it, and returns its name. */
    public static String createDatabase(String... statements) {
        String name = "test_" + DATABASES.incrementAndGet();
        try (WireClient admin = connect("postgres")) {
            admin.execute("CREATE DATABASE " + name);
        }
        try (WireClient owner = connect(name)) {
            for (String statement : statements) {
                owner.execute(statement);
            }
        }
        return name;
    }
}
