package dev.headroom.bench;

import dev.headroom.embedded.EmbeddedServer;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Starts Headroom as a user would, by its launcher and on its defaults. The command's {@code --set} has the last word. */
final class HeadroomLaunch {
    static final String JAVA_OPTIONS = "HEADROOM_JAVA_OPTS";

    private final Rig rig;
    private final Login login;
    private final Map<String, String> settings = new LinkedHashMap<>();
    private final Map<String, String> environment = new HashMap<>();
    private final Map<String, String> fixed = new LinkedHashMap<>();
    private int serverPort;

    HeadroomLaunch(Rig rig, Login login) {
        this.rig = rig;
        this.login = login;
        serverPort = rig.serverPort();
    }

    HeadroomLaunch set(String key, Object value) {
        settings.put(key, value.toString());
        return this;
    }

    /** For the setting that a report compares, which {@code --set} must not change. */
    HeadroomLaunch fix(String key, Object value) {
        fixed.put(key, value.toString());
        return this;
    }

    HeadroomLaunch serverPort(int port) {
        serverPort = port;
        set("proxy.server_tls_sslmode", "disable");
        return this;
    }

    /** Without this, more tenants than the default would have their connections closed and opened all the time. */
    HeadroomLaunch resident(int tenants) {
        return set("tenancy.residency.max_resident", tenants);
    }

    HeadroomLaunch javaOption(String option) {
        environment.put(JAVA_OPTIONS, System.getenv().getOrDefault(JAVA_OPTIONS, "") + " " + option);
        return this;
    }

    Pooler start() throws IOException, SQLException, InterruptedException {
        String toml =
                "[database]\nurl = 'postgres://" + EmbeddedServer.HOST + ":" + serverPort + "/" + Rig.DATABASE + "'\n";
        if (login == Login.SCRAM) {
            toml += "[users." + login.role() + "]\npassword = '" + rig.secret(login) + "'\n";
        }
        return start(rig.write("headroom.toml", toml));
    }

    Pooler start(Path configuration) throws IOException, SQLException, InterruptedException {
        int port = EmbeddedServer.freePort();
        set("proxy.auth_type", login.method());
        rig.tls(login).forEach((key, value) -> set("proxy." + key, value));
        settings.putAll(rig.options().headroomSettings);
        settings.putAll(fixed);
        set("proxy.listen", EmbeddedServer.HOST + ":" + port);
        List<String> command = new ArrayList<>(
                List.of(rig.options().headroom.toAbsolutePath().toString(), "serve", configuration.toString()));
        settings.forEach((key, value) -> command.addAll(List.of("--set", key + "=" + value)));
        return Pooler.start(command, environment, rig.endpoint(port, login));
    }
}
