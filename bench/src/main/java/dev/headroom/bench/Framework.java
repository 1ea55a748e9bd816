package dev.headroom.bench;

import dev.headroom.embedded.EmbeddedServer;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.HdrHistogram.Histogram;

/**
 * A small shop in a real framework, on its default settings. The script forks a process for each client, and prints each request's
 * microseconds.
 */
enum Framework implements Load {
    ACTIVE_RECORD("ruby", "shop.rb"),
    DJANGO("/usr/bin/python3", "shop.py");

    private static final int PROCESSES = 16;

    private final String interpreter;
    private final String script;

    Framework(String interpreter, String script) {
        this.interpreter = interpreter;
        this.script = script;
    }

    @Override
    public int clients() {
        return PROCESSES;
    }

    @Override
    public void prepare(Rig rig) throws IOException, SQLException {
        try (Connection connection = rig.direct(Login.TRUST).connect(Rig.DATABASE)) {
            Clients.execute(connection, Rig.resource("shop.sql"));
        }
    }

    @Override
    public Tally run(Rig rig, Endpoint endpoint, int seconds, Mark connected) throws IOException, InterruptedException {
        String output = Child.run(
                List.of(interpreter, rig.write(script, Rig.resource(script)).toString(), "" + PROCESSES, "" + seconds),
                Map.of(
                        "PGHOST",
                        EmbeddedServer.HOST,
                        "PGPORT",
                        "" + endpoint.port(),
                        "PGUSER",
                        endpoint.login().role(),
                        "PGDATABASE",
                        Rig.DATABASE),
                seconds + rig.options().graceSeconds);
        Histogram micros = Statistics.histogram();
        output.lines().filter(line -> line.matches("\\d+")).forEach(line -> micros.recordValue(Long.parseLong(line)));
        return new Tally(
                (double) micros.getTotalCount(),
                (double) micros.getTotalCount() / seconds,
                Statistics.millisAt(99, micros));
    }
}
