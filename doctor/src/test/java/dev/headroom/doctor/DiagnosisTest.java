package dev.headroom.doctor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.headroom.core.replicas.ReplicaState;
import dev.headroom.core.replicas.ServerReads;
import dev.headroom.doctor.finding.Audience;
import dev.headroom.doctor.finding.Change;
import dev.headroom.doctor.finding.Diagnosis;
import dev.headroom.doctor.finding.Diagnosis.Verdict;
import dev.headroom.doctor.finding.Finding;
import dev.headroom.doctor.finding.Finding.Kind;
import dev.headroom.doctor.finding.Gap;
import dev.headroom.doctor.sample.HeldBackend;
import dev.headroom.doctor.sample.PoolSample.SizeSource;
import dev.headroom.doctor.sample.PoolerSample.Budget;
import dev.headroom.doctor.sample.PoolerSample.Cap;
import dev.headroom.doctor.sample.PoolerSample.Dialect;
import dev.headroom.doctor.sample.PoolerSample.Share;
import dev.headroom.doctor.sample.ServerSample.State;
import dev.headroom.doctor.sample.Work;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The edges of the rules. The command's tests stage each finding on a real server. */
class DiagnosisTest {
    private final SampledSystem system = new SampledSystem();
    private final History history = new History(Audience.COMMAND);

    private Diagnosis after(int seconds) {
        system.play(seconds, history::add);
        return history.diagnose();
    }

    private Finding only(Kind kind) {
        List<Finding> findings = after(10).findings();
        assertThat(findings).extracting(Finding::kind).containsExactly(kind);
        return findings.get(0);
    }

    @Test
    void aStandingQueueOfBriefWaitsIsAPoolerAtWork() {
        system.waitMillis = 3;

        assertThat(after(60).verdict()).isEqualTo(Verdict.HEALTHY);
    }

    @Test
    void aStandingQueueAtNoLimitIsNotHealthy() {
        system.unused = 5;

        Diagnosis diagnosis = after(10);
        assertThat(diagnosis.verdict()).isEqualTo(Verdict.CANNOT_TELL);
        assertThat(diagnosis.unseen().get(0).what()).contains("kept waiting at pool shop");
    }

    @Test
    void aRefusalBetweenSamplesIsNotHealthy() {
        system.waiting = 0;
        after(3);
        system.refused = 2;

        assertThat(after(3).findings())
                .extracting(Finding::summary)
                .containsExactly("The pool shop refused 2 requests.");
    }

    @Test
    void refusedRequestsAreNotAveragedInAsTransactions() {
        after(3);
        system.refused = 2;

        assertThat(only(Kind.POOL_TOO_SMALL).evidence())
                .contains("2 requests were refused.")
                .noneMatch(line -> line.startsWith("The average transaction"));
    }

    @Test
    void aSettingIsNamedInTheFileThatThereIsOrElseAsAFlag() {
        system.file = "production.toml";
        assertThat(only(Kind.POOL_TOO_SMALL).changes())
                .extracting(Change::place)
                .containsExactly("production.toml");

        system.hasFile = false;
        system.source = SizeSource.WILDCARD;
        assertThat(only(Kind.POOL_TOO_SMALL).changes())
                .extracting(Change::line, Change::place)
                .containsExactly(tuple("--set 'databases.\"*\".pool_size'=20", "Headroom's command line"));
    }

    @Test
    void aPoolThatAFewLongHoldsHaveFilledIsNotDoubled() {
        system.longHolds = 4;

        Finding finding = only(Kind.LONG_HOLDS);
        assertThat(finding.evidence()).anyMatch(fact -> fact.contains("4 of 10 connections were in one long"));
        assertThat(finding.changes()).extracting(Change::adds).containsOnly(0);

        system.longHolds = 1;
        after(2);
        only(Kind.POOL_TOO_SMALL);
    }

    private static Work work(int query, String... tags) {
        String id = "%016x".formatted(query);
        return new Work(id, "SELECT ? FROM t" + query, id, List.of(tags), false);
    }

    @Test
    void anEndpointThatKeepsOthersWaitingIsNamedAndThrottledInPlaceOfALargerPool() {
        system.stateAge = Duration.ofMillis(200);
        system.work =
                pid -> pid < 8 ? work(pid % 2, "application=Shop", "controller=reports", "action=export") : work(pid);
        system.waiters = List.of(work(20, "application=Shop", "controller=carts", "action=show"));

        Finding finding = only(Kind.FEW_QUERIES);
        assertThat(finding.summary()).contains("action=export,controller=reports");
        assertThat(finding.evidence())
                .anyMatch(fact -> fact.contains("held 8 of 10") && fact.endsWith("SELECT ? FROM t0"));
        assertThat(finding.changes())
                .extracting(Change::line)
                .containsExactly("THROTTLE shop_export_reports tag='action=export' tag='controller=reports'"
                        + " database='shop' max_connections=2;");
    }

    @Test
    void withNoTagsItIsTheStatementThatBeginsTheTransaction() {
        system.stateAge = Duration.ofSeconds(3);
        system.holding = HeldBackend.State.IDLE_IN_TRANSACTION;
        system.work =
                pid -> new Work("%016x".formatted(pid), "UPDATE t", work(255).queryId(), List.of(), false);

        assertThat(only(Kind.IDLE_TRANSACTIONS).changes())
                .last()
                .matches(change -> change.line().contains("query='00000000000000ff'"));
    }

    @Test
    void transactionsThatIdleAfterReadsAreDeferredAndGetNoLargerPool() {
        system.stateAge = Duration.ofMillis(60);
        system.holding = HeldBackend.State.IDLE_IN_TRANSACTION;
        system.work = pid -> new Work(work(pid).queryId(), "SELECT ?", work(pid).queryId(), List.of(), pid < 8);

        assertThat(only(Kind.IDLE_TRANSACTIONS).changes())
                .extracting(Change::line)
                .containsExactly("proxy.defer_transactions = true");
    }

    @Test
    void requestsThatWaitForTheirTurnToRunGetNoLargerPool() {
        system.unused = 8;
        system.heldBack = "slow reads are limited to 1.5 at a time";
        system.waiters = List.of(work(1), work(2), work(2));
        system.work = pid -> work(3);

        Finding finding = only(Kind.RUNNING_LIMIT);
        assertThat(String.join(" ", finding.evidence()))
                .contains(system.heldBack, "SELECT ? FROM t2")
                .doesNotContain("FROM t3");
        assertThat(finding.changes()).isEmpty();
    }

    @Test
    void aReplicaThatLagsIsNamedWithEachServersShareOfTheReads() {
        system.waiting = 0;
        system.servers = List.of(
                new ServerReads("db1:5432", ServerReads.Role.PRIMARY, ReplicaState.SERVING, "", null, 9, 0.9),
                new ServerReads(
                        "db2:5432",
                        ServerReads.Role.REPLICA,
                        ReplicaState.LAGGING,
                        "",
                        Duration.ofSeconds(40),
                        1,
                        0.1));

        Finding finding = only(Kind.REPLICA_UNUSED);
        assertThat(finding.severity()).isEqualTo(Finding.Severity.WARNING);
        assertThat(finding.evidence())
                .containsExactly(
                        "The primary db1:5432 answers 90% of the reads.",
                        "The replica db2:5432 is 40 s behind, and answers 10% of the reads.");
    }

    @Test
    void anOrdinaryLoadIsNotThrottled() {
        system.work = pid -> work(1);
        system.waiters = List.of(work(2));
        assertThat(only(Kind.POOL_TOO_SMALL).evidence()).anyMatch(fact -> fact.contains("SELECT ? FROM t1"));

        system.stateAge = Duration.ofMillis(200);
        system.work = pid -> work(pid);
        after(2);
        assertThat(only(Kind.POOL_TOO_SMALL).evidence()).noneMatch(fact -> fact.contains("SELECT"));
    }

    @Test
    void aPoolGrowsNoFurtherThanTheBudgetHasRoomFor() {
        system.reads = true;
        system.size = 32;
        system.waiting = 60;
        system.running = 0;
        system.share = new Share(new Budget(72, false, 2, 46, 0, 65, 43), true, 40, null);

        Finding finding = only(Kind.READS_AT_ALLOWANCE);
        assertThat(finding.evidence()).anyMatch(fact -> fact.startsWith("Reads may use 24 of the pool's 32"));
        assertThat(finding.changes()).extracting(Change::value, Change::adds).containsExactly(tuple("54", 26));
    }

    @Test
    void aPoolThatCannotGrowWithinTheBudgetHasTheBudgetRaisedWithIt() {
        system.share = new Share(new Budget(13, false, 1, 11, 0, 10, 10), true, 10, null);

        Finding finding = after(10).findings().get(0);
        assertThat(finding.changes())
                .extracting(Change::line)
                .containsExactly("tenancy.databases.max_connections = 20", "fleet.budget = 23");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            HEADROOM_TOML | NAMED_TENANTS  | tenancy.databases.max_connections = 20      | headroom.toml
            HEADROOM_TOML | DEFAULT_TENANT | tenancy.default_tenant.max_connections = 20 | headroom.toml
            HEADROOM_TOML | DATABASE       | databases."my.shop".pool_size = 20          | headroom.toml
            HEADROOM_TOML | WILDCARD       | databases."*".pool_size = 20                | headroom.toml
            HEADROOM_TOML | ROLE           | users.app.pool_size = 20                    | headroom.toml
            HEADROOM_TOML | REGISTRY       | --override max_connections=20               | headroom tenants add
            HEADROOM_INI  | NAMED_TENANTS  | default_pool_size = 20                      | under [pgbouncer]
            PGBOUNCER     | DATABASE       | pool_size=20                                | my.shop under [databases]
            PGBOUNCER     | ROLE           | pool_size=20                                | app under [users]
            """)
    void aSettingIsNamedAsWhatIsRunningNamesIt(Dialect dialect, SizeSource source, String line, String place) {
        system.dialect = dialect;
        system.source = source;
        system.databases = List.of("my.shop");

        Change change = only(Kind.POOL_TOO_SMALL).changes().get(0);
        assertThat(change.line()).isEqualTo(line);
        assertThat(change.place()).contains(place);
    }

    @Test
    void aPoolGrowsNoFurtherThanTheProcessorsCanServe() {
        system.running = 6;

        assertThat(only(Kind.POOL_TOO_SMALL).changes())
                .extracting(Change::value)
                .containsExactly("13");
    }

    @Test
    void eachLimitBehindThePoolIsRaisedWithIt() {
        system.dialect = Dialect.HEADROOM_INI;
        system.caps = List.of(new Cap(Cap.Scope.ALL, "", false, 12, 10));
        system.maxConnections = 20;

        List<Change> changes = only(Kind.POOL_TOO_SMALL).changes();
        assertThat(changes)
                .extracting(Change::line)
                .containsExactly(
                        "default_pool_size = 20",
                        "--set database.max_connections=20",
                        "ALTER SYSTEM SET max_connections = 30;");
        assertThat(changes.get(0).effect()).endsWith("20 of 17 usable: too many.");
    }

    @Test
    void manyPoolsOfOneSettingMakeOneFindingThatCountsThemAll() {
        system.databases = IntStream.range(0, 2000).mapToObj(i -> "t" + i).toList();
        system.serverSeen = false;

        Finding finding = only(Kind.POOL_FULL);
        assertThat(finding.changes()).extracting(Change::adds).containsExactly(20_000);
        assertThat(finding.evidence()).anyMatch(fact -> fact.endsWith("and 46 more."));
        assertThat(history.diagnose().gaps()).extracting(Gap::what).anyMatch(what -> what.contains("1,950 more pools"));
    }

    @Test
    void aCapOverThemAllBoundsWhatTheyAdd() {
        system.databases = List.of("a", "b", "c");
        system.caps = List.of(new Cap(Cap.Scope.ALL, "", false, 35, 30));

        assertThat(only(Kind.POOL_TOO_SMALL).changes())
                .extracting(Change::line, Change::adds)
                .containsExactly(
                        tuple("tenancy.databases.max_connections = 20", 10), tuple("database.max_connections = 40", 0));
    }

    @Test
    void anOverloadedServerGetsASmallerPool() {
        system.cpus = 2;
        system.running = 10;

        assertThat(only(Kind.DATABASE_SATURATED).changes())
                .extracting(Change::value, Change::adds)
                .containsExactly(tuple("4", -6));
    }

    @Test
    void storageCanBeWhatIsSaturated() {
        system.cpus = 2;
        system.others = State.CONTENDING;

        assertThat(only(Kind.DATABASE_SATURATED).evidence()).anyMatch(fact -> fact.contains("9 waited for storage"));
    }

    @Test
    void withProcessorsUnknownOnlyAnIdleServerHasRoom() {
        system.cpus = 0;
        system.running = 3;
        only(Kind.POOL_FULL);
        assertThat(history.diagnose().gaps()).extracting(Gap::settle).anyMatch(settle -> settle.contains("--cpus"));

        system.running = 0;
        only(Kind.POOL_TOO_SMALL);
    }

    @Test
    void anotherServerSaysNothingOfThePool() {
        system.firstPid = 1000;

        only(Kind.POOL_FULL);
        assertThat(history.diagnose().gaps())
                .extracting(Gap::what)
                .anyMatch(what -> what.contains("are not on the one"));
    }

    @Test
    void aRoundTripWithinATransactionIsNotIdleness() {
        system.holding = HeldBackend.State.IDLE_IN_TRANSACTION;

        only(Kind.POOL_TOO_SMALL);
    }

    @Test
    void growthOverMinutesIsSeenWhileWaitsAreAThousandthOfTheTimeout() {
        system.waitMillis = 1;
        Diagnosis diagnosis = after(1);
        while (diagnosis.findings().isEmpty() && system.waitMillis < 20) {
            system.waitMillis *= 1.005;
            diagnosis = after(1);
        }

        assertThat(system.waitMillis).isLessThan(7);
        assertThat(diagnosis.findings()).extracting(Finding::kind).containsExactly(Kind.WAIT_GROWING);
        assertThat(diagnosis.findings().get(0).changes())
                .extracting(Change::value)
                .containsExactly("20");
    }

    @Test
    void neitherNoiseNorARestartIsGrowth() {
        Random random = new Random(8);
        for (int second = 0; second < 600; second++) {
            system.waitMillis = 5 + 4 * random.nextDouble();
            if (second == 300) {
                system.restartPooler();
            }
            assertThat(after(1).findings()).as("at %d s", second).isEmpty();
        }
    }
}
