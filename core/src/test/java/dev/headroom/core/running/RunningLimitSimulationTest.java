package dev.headroom.core.running;

import static dev.headroom.core.running.SimulatedPool.DEADLINE;
import static dev.headroom.core.running.SimulatedPool.MICROS;
import static dev.headroom.core.running.SimulatedPool.MILLIS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.core.running.SimulatedPool.Clients;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Shares are of what the server's cores could do for those clients alone. The clock is simulated. */
class RunningLimitSimulationTest {
    private static final long REPORT = 14 * MILLIS;
    private static final long WRITE = 600 * MICROS;

    private SimulatedServer server;
    private int cores;

    private SimulatedPool start(int serverCores, long roundTrip) {
        return start(serverCores, 0, roundTrip);
    }

    private SimulatedPool start(int serverCores, double crowding, long roundTrip) {
        cores = serverCores;
        server = new SimulatedServer(cores, crowding);
        return anotherInstance(16 * cores, roundTrip);
    }

    private SimulatedPool anotherInstance(int size, long roundTrip) {
        return new SimulatedPool(server, SimulatedPool.instance(server, true), size, roundTrip);
    }

    /** Requests a second, over the next so many seconds. */
    private double[] rates(double seconds, Clients... all) {
        for (Clients clients : all) {
            clients.done = 0;
            clients.latency = 0;
        }
        server.runFor(seconds);
        return List.of(all).stream()
                .mapToDouble(clients -> clients.done / seconds)
                .toArray();
    }

    private double share(double rate, long cost) {
        return rate * cost / 1e9 / cores;
    }

    @ParameterizedTest
    @CsvSource({"2, 50", "2, 1000", "8, 200", "32, 500", "96, 200"})
    void writersKeepHalfAndReportsAThirdWithinTwoSecondsOfAStartUnderOverload(int serverCores, int roundTripMicros) {
        SimulatedPool pool = start(serverCores, roundTripMicros * MICROS);
        Clients reports = pool.reads().computing(REPORT).start(16 * cores);
        Clients writers = pool.writes().computing(WRITE).start(4 * cores);

        server.runFor(2);
        double[] rates = rates(2.5, writers, reports);

        assertThat(share(rates[0], WRITE)).isGreaterThan(0.5);
        assertThat(share(rates[1], REPORT)).isGreaterThan(1 / 3.0);
        assertThat(pool.status().reason()).startsWith("slow reads are limited to");
    }

    @Test
    void itFollowsAChangingMixAndHoldsNothingBackForNobody() {
        SimulatedPool pool = start(4, 200 * MICROS);
        Clients reports = pool.reads().computing(REPORT).start(64);
        assertThat(share(rates(3, reports)[0], REPORT)).isGreaterThan(0.95);

        for (long cost : List.of(WRITE, WRITE / 3, 2 * WRITE)) {
            Clients quick = pool.reads().computing(cost).start(cost > WRITE ? 8 : 16);
            server.runFor(4);
            double[] rates = rates(3, quick, reports);
            assertThat(share(rates[0], cost)).as("reads of %d ns", cost).isGreaterThan(0.5);
            assertThat(share(rates[1], REPORT))
                    .as("beside reads of %d ns", cost)
                    .isGreaterThan(0.3);
            quick.stop();
        }

        server.runFor(2.2);
        assertThat(pool.status().limitsSlowReads()).isFalse();
        assertThat(share(rates(2, reports)[0], REPORT)).isGreaterThan(0.95);
    }

    @Test
    void tenInstancesSettleOnTheSameSharesAndNoneStarves() {
        start(8, 0);
        List<Clients> all = new ArrayList<>();
        for (int i = 0; i < 10; i++) {
            SimulatedPool pool = anotherInstance(32, 200 * MICROS);
            all.add(pool.writes().computing(WRITE).start(3));
            all.add(pool.reads().computing(REPORT).start(24));
            server.runFor(0.13);
        }

        server.runFor(12);
        for (int period = 0; period < 3; period++) {
            double[] rates = rates(4, all.toArray(Clients[]::new));
            double writes =
                    IntStream.range(0, 10).mapToDouble(i -> rates[2 * i]).sum();
            var reports =
                    IntStream.range(0, 10).mapToDouble(i -> rates[2 * i + 1]).summaryStatistics();
            assertThat(share(writes, WRITE)).isGreaterThan(0.5);
            assertThat(share(reports.getSum(), REPORT)).isGreaterThan(0.3);
            assertThat(reports.getMin()).isGreaterThan(reports.getAverage() / 3);
        }
    }

    @Test
    void tenantsShareTheLimitByTimeAndAQuietOneStaysQuick() {
        cores = 8;
        server = new SimulatedServer(cores, 0);
        RunningLimits instance = SimulatedPool.instance(server, true);
        Clients many = new SimulatedPool(server, instance, 128, 0)
                .reads()
                .computing(5 * REPORT)
                .start(60);
        Clients few = new SimulatedPool(server, instance, 128, 0)
                .reads()
                .computing(REPORT)
                .start(20);
        Clients quiet = new SimulatedPool(server, instance, 32, 0)
                .reads()
                .computing(WRITE)
                .thinking(20 * MILLIS)
                .start(2);

        server.runFor(4);
        double[] rates = rates(10, many, few, quiet);

        assertThat(share(rates[0], 5 * REPORT)).isGreaterThan(0.4);
        assertThat(share(rates[1], REPORT)).isGreaterThan(0.4);
        assertThat(quiet.latency / quiet.done).isLessThan(2 * WRITE);
    }

    @Test
    void readsThatOnlyWaitAreNotHeldBackThoughOthersAre() {
        SimulatedPool pool = start(2, 100 * MICROS);
        Clients writers = pool.writes().computing(WRITE).start(8);
        pool.reads().computing(REPORT).start(32);
        Clients sleepers =
                pool.reads().sleeping(50 * MILLIS).computing(50 * MICROS).start(10);

        server.runFor(3);
        double[] rates = rates(4, writers, sleepers);

        assertThat(share(rates[0], WRITE)).isGreaterThan(0.5);
        assertThat(rates[1]).isGreaterThan(0.95 * 10 / 0.050);
    }

    @Test
    void quickRequestsThatAreSlowForOtherReasonsCostReportsLittleOnAServerWithCoresToSpare() {
        SimulatedPool pool = start(32, 100 * MICROS);
        Clients reports = pool.reads().computing(REPORT).start(20);
        Clients writers = pool.writes().computing(50 * MICROS).start(4);
        server.runFor(1);
        writers.sleeping(2 * MILLIS);

        server.runFor(3);

        assertThat(rates(20, reports)[0]).isGreaterThan(0.95 * 20 * 1e9 / REPORT);
    }

    @ParameterizedTest
    @CsvSource({"600, 14", "10, 900"})
    void theLimitGivesWayBeforeADeadlineThatWouldOtherwiseBeMet(int clients, int reportMillis) {
        SimulatedPool pool = start(2, 100 * MICROS);
        pool.writes().computing(WRITE).start(2);
        Clients reports = pool.reads().computing(reportMillis * MILLIS).start(8);
        server.runFor(5);

        reports.start(clients - 8);

        assertThat(share(rates(15, reports)[0], reportMillis * MILLIS)).isGreaterThan(0.6);
        assertThat(reports.longestWait).isLessThan(DEADLINE);
    }

    /** The change comes at different points in the cycle of trials. */
    @ParameterizedTest
    @ValueSource(doubles = {10, 10.5, 11, 13, 16, 18.5, 19, 19.5})
    void writesAreLimitedWhereCrowdingCostsAndFreedOnceTheyWaitForTheDisk(double seconds) {
        SimulatedPool pool = start(2, 0.15, 50 * MICROS);
        Clients writers = pool.writes().computing(WRITE).start(64);

        server.runFor(4);
        assertThat(share(rates(seconds, writers)[0], WRITE)).isGreaterThan(0.97);
        assertThat(pool.status().reason()).startsWith("short write transactions are limited to");

        writers.computing(20 * MICROS).sleeping(3 * MILLIS);
        server.runFor(4);
        assertThat(rates(10, writers)[0]).isGreaterThan(0.95 * 32 / 0.0031);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 5})
    void threadsThatPassEachOtherKeepTheServerBusyAndNoneStarves(int thinkingMillis) {
        SimulatedPool pool = start(2, 0.15, 50 * MICROS);
        Clients writers = pool.blockingWrites()
                .computing(WRITE)
                .thinking(thinkingMillis * MILLIS)
                .start(64);

        server.runFor(4);
        writers.longestWait = 0;
        assertThat(share(rates(10, writers)[0], WRITE)).isGreaterThan(0.97);
        assertThat(pool.status().reason()).startsWith("short write transactions are limited to");
        assertThat(writers.longestWait).isLessThan(60 * MILLIS);
    }

    @Test
    void writesThatWaitForTheNetworkKeepTheirRate() {
        SimulatedPool pool = start(8, 2 * MILLIS);
        Clients writers = pool.writes().computing(100 * MICROS).start(40);

        assertThat(rates(20, writers)[0]).isGreaterThan(0.97 * 40 / 0.0021);
        assertThat(pool.status()).isEqualTo(RunningStatus.UNLIMITED);
    }

    @Test
    void turnedOnUnderOverloadItDoesNotTakeThatForTheBaseline() {
        cores = 2;
        server = new SimulatedServer(cores, 0);
        RunningLimits limits = SimulatedPool.instance(server, false);
        SimulatedPool pool = new SimulatedPool(server, limits, 64, 0);
        pool.reads().computing(REPORT).start(32);
        Clients writers = pool.writes().computing(WRITE).start(8);
        server.runFor(5);

        limits.configure(true, Instant.EPOCH, 0);
        server.runFor(2);

        assertThat(share(rates(2, writers)[0], WRITE)).isGreaterThan(0.5);
    }

    @Test
    void nothingIsHeldBackWhenItIsOff() {
        cores = 2;
        server = new SimulatedServer(cores, 0);
        SimulatedPool pool = new SimulatedPool(server, SimulatedPool.instance(server, false), 64, 0);
        Clients reports = pool.reads().computing(REPORT).start(32);
        pool.writes().computing(WRITE).start(8);

        assertThat(share(rates(3, reports)[0], REPORT)).isGreaterThan(0.7);
        assertThat(reports.longestWait).isZero();
    }
}
