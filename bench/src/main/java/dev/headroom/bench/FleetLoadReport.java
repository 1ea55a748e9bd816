package dev.headroom.bench;

import dev.headroom.core.fleet.FleetBudget;
import dev.headroom.core.fleet.Membership;
import dev.headroom.core.fleet.Pace;
import dev.headroom.core.settings.DriverUrl;
import dev.headroom.embedded.EmbeddedServer;
import dev.headroom.fleet.Board;
import dev.headroom.fleet.ControlConnection;
import dev.headroom.jdbc.internal.session.Address;
import dev.headroom.jdbc.internal.session.DriverPass;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * What coordination costs the server. One thread stands in for every instance: it runs their rounds in turn, on real
 * control connections and at the pace of a fleet at rest. Each instance also has idle backends, which a round must count.
 */
final class FleetLoadReport implements Report {
    private static final List<Integer> SIZES = List.of(10, 100, 500);
    private static final int BACKENDS_EACH = 3;
    private static final int ROUNDS = 500;

    private record Instance(Board board, ControlConnection control, Membership membership) {
        void round() throws IOException {
            board.exchange(control, membership.notice(System.nanoTime()));
        }
    }

    @Override
    public String name() {
        return "fleet-load";
    }

    @Override
    public Table measure(Rig rig) throws IOException, SQLException, InterruptedException {
        var table = new Table(
                "The server's CPU time in the control connections of a fleet at rest.",
                "Instances",
                "Connections",
                "Rounds/s",
                "CPU for a round, ms",
                "% of a core");
        List<Instance> fleet = new ArrayList<>();
        List<ControlConnection> all = new ArrayList<>();
        int most = SIZES.get(SIZES.size() - 1) * (1 + BACKENDS_EACH);
        try (EmbeddedServer server = FleetReport.startServer(rig, most + 10)) {
            var login = new DriverPass(
                    Address.of(DriverUrl.of(FleetReport.url(server)), Map.of()).orElseThrow());
            try {
                for (int size : SIZES) {
                    while (fleet.size() < size) {
                        fleet.add(join(login, all));
                    }
                    table.row(atRest(fleet, all.size()));
                }
            } finally {
                all.forEach(ControlConnection::close);
            }
        }
        return table;
    }

    private static Instance join(DriverPass login, List<ControlConnection> all) throws IOException {
        for (int i = 0; i < BACKENDS_EACH; i++) {
            all.add(login.open("idle"));
        }
        var board = new Board("load");
        ControlConnection control = login.open(board.applicationName());
        all.add(control);
        board.setUp(control);
        return new Instance(board, control, new Membership(FleetBudget.AUTO, all.size()));
    }

    private static String[] atRest(List<Instance> fleet, int connections) throws IOException, InterruptedException {
        // The first round of each posts its notice, and plans its statements.
        for (Instance instance : fleet) {
            instance.round();
        }
        long interval = Pace.round(fleet.size()) / fleet.size();
        long cpuBefore = cpuNanos(fleet);
        long began = System.nanoTime();
        for (int round = 0; round < ROUNDS; round++) {
            TimeUnit.NANOSECONDS.sleep(began + round * interval - System.nanoTime());
            fleet.get(round % fleet.size()).round();
        }
        double each = (double) (cpuNanos(fleet) - cpuBefore) / ROUNDS;
        return new String[] {
            Table.number(fleet.size()),
            Table.number(connections),
            Table.number(1e9 / (double) interval),
            Table.number(each / 1e6),
            Table.number(100 * each / (double) interval)
        };
    }

    /** From Linux's scheduler, since the usual count of a process's time is in hundredths of a second. */
    private static long cpuNanos(List<Instance> fleet) throws IOException {
        long total = 0;
        for (Instance instance : fleet) {
            String times = Files.readString(Path.of("/proc/" + instance.control.pid() + "/schedstat"));
            total += Long.parseLong(times.substring(0, times.indexOf(' ')));
        }
        return total;
    }
}
