package dev.headroom.contract.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.contract.fleet.FleetMember.Kind;
import dev.headroom.embedded.EmbeddedServer;
import dev.headroom.embedded.TcpRelay;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Real processes are killed and frozen, and real sockets cut, while the fleet doubles. The victim alone works as
 * app_reports, and the control connections log in as app.
 */
@Tag("external")
class FleetFaultTest extends FleetRig {
    private static final int CAP = 30;
    private static final String BUDGET = "fleet.budget=" + CAP;

    private final List<Process> processes = new ArrayList<>();

    @AfterEach
    void theCapHeld() {
        processes.forEach(Process::destroyForcibly);
        assertThat(sampler.peak).hasValueLessThanOrEqualTo(CAP);
    }

    @ParameterizedTest
    @EnumSource
    void aKilledInstancesStatementsKeepTheirPlacesAndThenItsShareIsReused(Kind kind) throws Exception {
        FleetMember survivor = busy(Kind.PROXY);
        Process victim = spawn(kind);
        await(() -> victims() >= 12);
        victim.destroyForcibly().waitFor();
        List<FleetMember> fresh = List.of(busy(Kind.JDBC), busy(Kind.PROXY), busy(Kind.JDBC));
        await(() -> victims() == 0 && sampler.working == CAP - 2 * 4 - 1);
        assertThat(fresh).allMatch(node -> node.served.get() > 0 && node.errors.isEmpty());
        assertThat(survivor.errors).isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void aFrozenInstanceKeepsWhatItHasAndGivesWayOnWaking(Kind kind) throws Exception {
        busy(Kind.JDBC);
        Process victim = spawn(kind);
        await(() -> victims() >= 12);
        signal("STOP", victim);
        List<FleetMember> fresh = List.of(busy(Kind.JDBC), busy(Kind.PROXY));
        await(() -> fresh.stream().allMatch(node -> node.served.get() > 40));
        assertThat(victims()).isGreaterThanOrEqualTo(12);
        signal("CONT", victim);
        await(() -> victims() <= 6 && sampler.working == CAP - 2 * 4 - 1);
        assertThat(nodes).allMatch(node -> node.errors.isEmpty());
    }

    @Test
    void oneThatWakesToFindItsPlacesGivenAwayOpensNothingUntilItHasRejoined() throws Exception {
        busy(Kind.JDBC);
        Process victim = spawn(Kind.PROXY);
        await(() -> victims() >= 12);
        signal("STOP", victim);
        giveTheVictimsPlacesAway();
        signal("CONT", victim);
        await(() -> victims() >= 12);
    }

    @ParameterizedTest
    @EnumSource
    void anInstanceThatWasCutOffReturnsJustAsTheFleetDoubles(Kind kind) throws Exception {
        FleetMember survivor = busy(Kind.JDBC);
        try (TcpRelay network = new TcpRelay(server.port())) {
            FleetMember victim =
                    new FleetMember(kind, network.port(), "app_reports", "other", BUDGET, control(network.port()));
            nodes.add(victim.load(CAP));
            await(() -> victims() >= 12);
            awaitBothSettledAsSeenBy(survivor);
            network.blackHole();
            // The relay's kernel answers keepalives, so this stands in for them.
            giveTheVictimsPlacesAway();
            long served = victim.served.get();
            network.reset();
            network.heal();
            List<FleetMember> fresh = List.of(busy(Kind.JDBC), busy(Kind.PROXY));
            await(() -> victim.served.get() > served && victims() >= 5);
            await(() -> fresh.stream().allMatch(node -> node.served.get() > 0));
            assertThat(survivor.errors).isEmpty();
            stop(nodes);
        }
    }

    @Test
    void theFleetDoublesWhileTheServerRecoversFromACrash() throws Exception {
        busy(Kind.JDBC);
        spawn(Kind.PROXY);
        await(() -> victims() >= 12);
        server.crash();
        List<FleetMember> fresh = List.of(busy(Kind.JDBC), busy(Kind.PROXY));
        server.startAgain();
        await(() -> victims() >= 5 && sampler.working == CAP - 2 * 4 - 1);
        await(() -> fresh.stream().allMatch(node -> node.served.get() > 0));
    }

    @Test
    void theFleetMovesToAPromotedStandbyAndDoublesThere() throws Exception {
        try (EmbeddedServer standby = server.startReplica(Map.of());
                ConnectionCounter promoted = new ConnectionCounter(standby)) {
            String url = "database.url=postgres://app:secret@127.0.0.1:%d,127.0.0.1:%d/postgres"
                    .formatted(standby.port(), server.port());
            for (Kind kind : Kind.values()) {
                start(kind, "app", "postgres", BUDGET, url).load(CAP);
            }
            await(() -> sampler.working == CAP - 2 * 2 - 1);
            server.crash();
            try {
                standby.promote();
                for (Kind kind : Kind.values()) {
                    start(kind, "app", "postgres", BUDGET, url).load(CAP);
                }
                await(() ->
                        promoted.working == CAP - 2 * 4 - 1 && nodes.stream().allMatch(n -> n.served.get() > 0));
                stop(nodes);
            } finally {
                server.startAgain();
            }
            assertThat(promoted.peak).hasValueLessThanOrEqualTo(CAP);
        }
    }

    private FleetMember busy(Kind kind) throws Exception {
        return start(kind, "app", "postgres", BUDGET).load(CAP);
    }

    private Process spawn(Kind kind) throws IOException {
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        FleetMember.class.getName(),
                        String.valueOf(CAP),
                        kind.name(),
                        String.valueOf(server.port()),
                        "app_reports",
                        "other",
                        BUDGET,
                        control(server.port()))
                .redirectErrorStream(true)
                .redirectOutput(Redirect.DISCARD)
                .start();
        processes.add(process);
        return process;
    }

    private static String control(int port) {
        return "fleet.url=postgres://app:secret@127.0.0.1:" + port + "/other";
    }

    private static int victims() throws SQLException {
        return count("usename = 'app_reports'");
    }

    /**
     * A login that was under way can show up late, and is dropped too. The survivor keeps room for the victim's return
     * only if it had seen it settle, and so may take more.
     */
    private void giveTheVictimsPlacesAway() {
        await(() -> count("case when datname = 'other' then pg_terminate_backend(pid) end") == 0
                && sampler.working >= CAP - 2 * 2 - 1);
    }

    /** Before that the fleet counts as one instance, and three arrivals would more than double it. */
    private static void awaitBothSettledAsSeenBy(FleetMember survivor) throws Exception {
        await(() -> count("application_name ~ '^fleet-\\S+ \\d+ " + CAP + " '") == 2);
        String beat =
                "select split_part(application_name, ' ', 2) from pg_stat_activity where usename = 'app' and application_name ~ '^fleet-'";
        for (int round = 0; round < 2; round++) {
            String before = survivor.value(beat);
            await(() -> !survivor.value(beat).equals(before));
        }
    }

    private static void signal(String name, Process process) throws Exception {
        assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                        .start()
                        .waitFor())
                .isZero();
    }
}
