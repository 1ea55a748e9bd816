package dev.headroom.bench;

import dev.headroom.embedded.EmbeddedServer;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Starts PgBouncer set up for speed, and writes the kind of file that it reads. */
final class PgBouncerLaunch {
    /** The one setting that the benchmark chooses for a measurement. */
    record Setting(String key, int value) {
        @Override
        public String toString() {
            return key + "=" + value;
        }
    }

    private static final Map<String, String> FOR_SPEED = Map.of(
            "max_prepared_statements", "200",
            "listen_backlog", "4096",
            "log_connections", "0",
            "log_disconnections", "0",
            "log_stats", "0",
            "ignore_startup_parameters", "extra_float_digits",
            "unix_socket_dir", "");

    private PgBouncerLaunch() {}

    static Setting pool(int size) {
        return new Setting("default_pool_size", size);
    }

    static Pooler start(Rig rig, Path program, Login login, Setting chosen)
            throws IOException, SQLException, InterruptedException {
        int port = EmbeddedServer.freePort();
        Map<String, String> settings = new LinkedHashMap<>(FOR_SPEED);
        settings.putAll(rig.tls(login));
        settings.putAll(rig.options().pgbouncerSettings);
        settings.put(chosen.key(), Integer.toString(chosen.value()));
        settings.put("listen_addr", EmbeddedServer.HOST);
        settings.put("listen_port", Integer.toString(port));
        Path ini = ini(rig, login, Map.of("*", ""), settings);
        return Pooler.start(command(program, ini), Map.of(), rig.endpoint(port, login));
    }

    static List<String> command(Path program, Path ini) {
        List<String> command = new ArrayList<>(List.of(program.toString()));
        if (System.getProperty("user.name").equals("root")) {
            command.addAll(List.of("-u", "nobody"));
        }
        command.add(ini.toString());
        return command;
    }

    /** @param databases for each name, what its connection string says beyond the server's address */
    static Path ini(Rig rig, Login login, Map<String, String> databases, Map<String, String> settings)
            throws IOException, SQLException {
        Path users = rig.write("userlist.txt", "\"" + login.role() + "\" \"" + rig.secret(login) + "\"\n");
        List<String> lines = new ArrayList<>(List.of("[databases]"));
        databases.forEach((name, rest) ->
                lines.add(name + " = host=" + EmbeddedServer.HOST + " port=" + rig.serverPort() + " " + rest));
        lines.addAll(List.of(
                "[pgbouncer]",
                "pool_mode = transaction",
                "max_client_conn = 2000",
                "auth_type = " + login.method(),
                "auth_file = " + users));
        settings.forEach((key, value) -> lines.add(key + " = " + value));
        return rig.write("pgbouncer.ini", String.join("\n", lines) + "\n");
    }
}
