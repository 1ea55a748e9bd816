package dev.headroom.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.headroom.embedded.EmbeddedServer;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What all measurements share: the server with pgbench's tables, and a directory for configuration files. */
final class Rig implements AutoCloseable {
    static final String DATABASE = "bench";

    /** The server has room for this many direct clients while both poolers hold as many connections again. */
    static final int MAX_DIRECT_CLIENTS = 250;

    private static final Map<String, String> SETTINGS = Map.of(
            "max_connections", Integer.toString(3 * MAX_DIRECT_CLIENTS + 50),
            "shared_buffers", "1GB",
            "max_wal_size", "4GB");

    private final Options options;
    private final EmbeddedServer server;
    private final Path directory;
    private @Nullable ProcessHandle postmaster;

    private Rig(Options options, EmbeddedServer server, Path directory) {
        this.options = options;
        this.server = server;
        this.directory = directory;
    }

    static Rig start(Options options) throws IOException, SQLException, InterruptedException {
        System.err.println("Starting PostgreSQL and filling pgbench's tables");
        // Root runs PgBouncer as another account, which has to read its files here.
        Path directory = Files.setPosixFilePermissions(
                Files.createTempDirectory("headroom-bench-"), PosixFilePermissions.fromString("rwxr-xr-x"));
        directory.toFile().deleteOnExit();
        EmbeddedServer server = options.postgresBin == null
                ? EmbeddedServer.start(SETTINGS)
                : EmbeddedServer.start(options.postgresBin, SETTINGS);
        var rig = new Rig(options, server, directory);
        try {
            rig.fill();
            return rig;
        } catch (IOException | SQLException | InterruptedException e) {
            rig.close();
            throw e;
        }
    }

    private void fill() throws IOException, SQLException, InterruptedException {
        String owner = Login.TRUST.role();
        administer("CREATE ROLE " + owner + " LOGIN");
        administer("CREATE ROLE " + Login.SCRAM.role() + " LOGIN PASSWORD '" + Login.PASSWORD + "' IN ROLE " + owner);
        createDatabase(DATABASE, "template1");
        server.hba("host all " + Login.SCRAM.role() + " all " + Login.SCRAM.method(), "host all all all trust");
        Pgbench.initialize(this);
        administer("CHECKPOINT");
        findPostmaster();
    }

    /** It restarts the server. The caller closes the replica. */
    EmbeddedServer startReplica() throws IOException, SQLException {
        server.hba(
                "host all " + Login.SCRAM.role() + " all " + Login.SCRAM.method(),
                "host all,replication all all trust");
        EmbeddedServer replica = server.startReplica(Map.of());
        findPostmaster();
        return replica;
    }

    private void findPostmaster() throws SQLException {
        postmaster = ProcessHandle.of(Long.parseLong(
                        administer("SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'")))
                .flatMap(ProcessHandle::parent)
                .orElseThrow();
    }

    /** User and system time of all the server's processes, those that have ended included. */
    Duration serverCpuTime() throws IOException {
        ProcessHandle parent = requireNonNull(postmaster);
        String stat = Files.readString(Path.of("/proc/" + parent.pid() + "/stat"));
        // After the name and eleven other fields come its own user and system time, and then those of the children that
        // have ended.
        long ticks = Arrays.stream(stat.substring(stat.lastIndexOf(") ") + 2).split(" ", -1), 11, 15)
                .mapToLong(Long::parseLong)
                .sum();
        return parent.children()
                .flatMap(child -> child.info().totalCpuDuration().stream())
                .reduce(Pooler.CLOCK_TICK.multipliedBy(ticks), Duration::plus);
    }

    static String resource(String name) throws IOException {
        try (InputStream text = requireNonNull(Rig.class.getResourceAsStream(name))) {
            return new String(text.readAllBytes(), UTF_8);
        }
    }

    Options options() {
        return options;
    }

    int serverPort() {
        return server.port();
    }

    Endpoint endpoint(int port, Login login) {
        return new Endpoint(port, login, options.graceSeconds);
    }

    Endpoint direct(Login login) {
        return endpoint(server.port(), login);
    }

    /** What a pooler's list of users holds for this login: the server's own verifier, or nothing. */
    String secret(Login login) throws SQLException {
        return administer("SELECT coalesce(rolpassword, '') FROM pg_authid WHERE rolname = '" + login.role() + "'");
    }

    /** The settings that give a pooler a certificate, if the login needs one, under PgBouncer's names for them. */
    Map<String, String> tls(Login login) throws IOException, InterruptedException {
        if (login != Login.TLS) {
            return Map.of();
        }
        String key = write("key.pem", "").toString();
        String certificate = write("certificate.pem", "").toString();
        List<String> command = new ArrayList<>(List.of("openssl", "req", "-x509", "-nodes", "-subj", "/CN=localhost"));
        command.addAll(
                List.of("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-keyout", key, "-out", certificate));
        Child.run(command, Map.of(), options.graceSeconds);
        Files.setPosixFilePermissions(Path.of(key), PosixFilePermissions.fromString("rw-r--r--"));
        return Map.of("client_tls_sslmode", "require", "client_tls_key_file", key, "client_tls_cert_file", certificate);
    }

    void createDatabase(String name, String template) throws SQLException {
        administer("CREATE DATABASE " + name + " OWNER " + Login.TRUST.role() + " TEMPLATE " + template);
    }

    /** Runs SQL as the superuser and returns its first value, if any. */
    String administer(String sql) throws SQLException {
        try (Connection connection = server.connect("postgres");
                Statement statement = connection.createStatement()) {
            if (!statement.execute(sql)) {
                return "";
            }
            try (ResultSet rows = statement.getResultSet()) {
                return rows.next() ? rows.getString(1) : "";
            }
        }
    }

    /** A path for a file that is removed when the command ends, also by a signal. */
    Path file(String name) {
        Path file = directory.resolve(name);
        file.toFile().deleteOnExit();
        return file;
    }

    Path write(String name, String text) throws IOException {
        return Files.setPosixFilePermissions(
                Files.writeString(file(name), text), PosixFilePermissions.fromString("rw-r--r--"));
    }

    @Override
    public void close() {
        server.close();
    }
}
