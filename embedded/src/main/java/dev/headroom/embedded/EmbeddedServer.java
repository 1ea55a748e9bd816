package dev.headroom.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A PostgreSQL server on a free port of 127.0.0.1, with UTF-8, the C locale, UTC and no fsync. Its processes and files
 * end with {@link #close}, or with the JVM. Settings are those of {@code postgresql.conf}, with unquoted values.
 */
public final class EmbeddedServer implements AutoCloseable {
    public static final String HOST = "127.0.0.1";
    public static final String SUPERUSER = "postgres";

    private static final Map<String, String> DEFAULTS = Map.of(
            "listen_addresses", HOST,
            "unix_socket_directories", "",
            "fsync", "off");
    private static final int RELOAD_TIMEOUT_MILLIS = 30_000;
    private static final Set<Cluster> OPEN = ConcurrentHashMap.newKeySet();

    static {
        // The janitors would act on their own, but only after the JVM had gone.
        Runtime.getRuntime()
                .addShutdownHook(new Thread(() -> OPEN.forEach(EmbeddedServer::remove), "embedded-postgres-exit"));
    }

    private final Cluster cluster;
    private final int port;
    private final String password;

    private EmbeddedServer(Cluster cluster, int port, String password) {
        this.cluster = cluster;
        this.port = port;
        this.password = password;
    }

    /** Starts the bundled PostgreSQL, which trusts every role on loopback. */
    public static EmbeddedServer start(Map<String, String> settings) throws IOException {
        return start(Binaries.binDirectory(Host.temporaryDirectory()), settings);
    }

    /** Starts an installed PostgreSQL, which trusts every role on loopback. */
    public static EmbeddedServer start(Path binDirectory, Map<String, String> settings) throws IOException {
        return launch(binDirectory, settings, "");
    }

    /** Starts the bundled PostgreSQL, which asks every role for its SCRAM password from the first moment. */
    public static EmbeddedServer startWithPassword(String superuserPassword, Map<String, String> settings)
            throws IOException {
        if (!superuserPassword.matches("[^\r\n\0]+")) {
            throw new IllegalArgumentException("the superuser's password must be one line, and not empty");
        }
        return launch(Binaries.binDirectory(Host.temporaryDirectory()), settings, superuserPassword);
    }

    private static EmbeddedServer launch(Path bin, Map<String, String> settings, String password) throws IOException {
        var cluster = new Cluster(bin);
        OPEN.add(cluster);
        try {
            cluster.initialize(SUPERUSER, password);
            Map<String, String> all = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
            all.putAll(DEFAULTS);
            all.put("port", Integer.toString(freePort()));
            all.putAll(settings);
            cluster.overwrite("postgresql.auto.conf", configuration(all));
            String method = password.isEmpty() ? "trust" : "scram-sha-256";
            cluster.overwrite("pg_hba.conf", List.of("host all all " + HOST + "/32 " + method));
            cluster.control("start");
            return new EmbeddedServer(cluster, Integer.parseInt(all.get("port")), password);
        } catch (IOException | RuntimeException e) {
            remove(cluster);
            throw e;
        }
    }

    /** A port of 127.0.0.1 on which nothing listens at this moment. */
    public static int freePort() throws IOException {
        try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    private static List<String> configuration(Map<String, String> settings) {
        List<String> lines = new ArrayList<>();
        settings.forEach((name, value) -> {
            if (!name.matches("[\\w.]+")) {
                throw new IllegalArgumentException("\"" + name + "\" is not the name of a setting");
            }
            String escaped = value.replace("\\", "\\\\").replace("'", "''").replace("\n", "\\n");
            lines.add(name + " = '" + escaped + "'");
        });
        return lines;
    }

    public int port() {
        return port;
    }

    /** The URL names no user, because pgjdbc would prefer that one to the one passed beside it. */
    public String jdbcUrl(String database) {
        return "jdbc:postgresql://" + HOST + ":" + port + "/" + URLEncoder.encode(database, UTF_8);
    }

    /** Connects as the superuser, with the JDBC driver that the caller has on its class path. */
    public Connection connect(String database) throws SQLException {
        return DriverManager.getConnection(jdbcUrl(database), SUPERUSER, password);
    }

    /** Replaces the whole of {@code pg_hba.conf}, the superuser's line too. The next connection meets the new rules. */
    public synchronized void hba(String... lines) throws IOException {
        int logged = log().length();
        cluster.overwrite("pg_hba.conf", List.of(lines));
        cluster.control("reload");
        // The server acts on a pending signal before it accepts a connection, so this outlasts the reload.
        try (var socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            socket.setSoTimeout(RELOAD_TIMEOUT_MILLIS);
            socket.shutdownOutput();
            socket.getInputStream().readAllBytes();
        }
        String report = log().substring(logged);
        if (report.contains("pg_hba.conf was not reloaded")) {
            throw new IOException("the server refused the new pg_hba.conf:\n" + report.strip());
        }
    }

    /** Puts a new file into the data directory that only the server can read, as its TLS key must be. */
    public void addFile(String name, String text) throws IOException {
        cluster.create(name, text);
    }

    /** Ends every session with SQLSTATE 57P01, and returns when the server is back, with its data, on its port. */
    public synchronized void restart() throws IOException {
        cluster.control("restart", "--mode=fast");
    }

    /** Everything that the server and its tools have logged. */
    public String log() throws IOException {
        return cluster.log();
    }

    @Override
    public void close() {
        remove(cluster);
    }

    private static void remove(Cluster cluster) {
        try {
            cluster.remove();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            OPEN.remove(cluster);
        }
    }
}
