package dev.headroom.cli.doctor;

import static dev.headroom.cli.doctor.ApplicationClients.GRIND;
import static dev.headroom.cli.doctor.ApplicationClients.NAP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import dev.headroom.cli.doctor.DoctorReport.Found;
import dev.headroom.doctor.finding.Change;
import dev.headroom.doctor.finding.Gap;
import java.io.IOException;
import java.sql.Connection;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** The faults that both poolers can have, each run from a pgbouncer.ini with pools of 2. */
abstract class PoolerFaults extends FaultFixture {
    abstract RunningPooler launch(String... lines) throws IOException;

    /** How many throttles are advised where one statement is to blame. */
    int throttles() {
        return 0;
    }

    private RunningPooler start(String... lines) throws IOException {
        return staged(launch(lines));
    }

    @Test
    void aPoolTooSmallIsCuredByTheChangeThatIsGiven() throws Exception {
        RunningPooler pooler = start();
        ApplicationClients clients = clientsOf(pooler);
        clients.repeat(4, NAP);
        clients.awaitRounds(8);

        Found found = DoctorReport.to(pooler.console(), SERVER).only("pool_too_small");
        assertThat(found.queue()).isEqualTo("pool shop/app");
        assertThat(found.changes())
                .extracting(Change::line, Change::place, Change::adds)
                .containsExactly(tuple("default_pool_size = 4", "pgbouncer.ini, under [pgbouncer]", 2));
        assertThat(found.changes().get(0).effect()).contains("would be 5 of 37 usable");

        strike();
        pooler = start(found.lines().get(0));
        clients = clientsOf(pooler);
        clients.repeat(4, NAP);
        FaultServer.awaitSessions(4, "true");
        DoctorReport.to(pooler.console(), SERVER).isHealthy();
    }

    @Test
    void withoutAClearViewOfTheServerAFullPoolIsNotCalledTooSmall() throws Exception {
        RunningPooler pooler = start();
        ApplicationClients clients = clientsOf(pooler);
        clients.repeat(6, NAP);
        clients.awaitRounds(8);

        // The URL of a database behind the pooler leads the doctor to the console.
        DoctorReport alone = DoctorReport.to(FaultServer.url("monitor", pooler.port(), "shop"));
        assertThat(alone.only("pool_full").advice()).contains("a larger pool would hurt");
        assertThat(alone.gaps()).extracting(Gap::settle).anyMatch(settle -> settle.contains("server's own URL"));

        DoctorReport blind = DoctorReport.to(pooler.console(), FaultServer.url("plain"));
        blind.only("pool_full");
        assertThat(blind.gaps()).extracting(Gap::settle).contains("GRANT pg_read_all_stats TO \"plain\";");
    }

    @Test
    void aSaturatedDatabaseGetsNoLargerPool() throws Exception {
        RunningPooler pooler = start();
        ApplicationClients clients = clientsOf(pooler);
        clients.repeat(5, GRIND);
        clients.awaitRounds(2);

        Found found = DoctorReport.to(1, pooler.console(), SERVER).only("database_saturated");
        assertThat(found.changes()).extracting(Change::line, Change::adds).contains(tuple("default_pool_size = 2", 0));
    }

    @Test
    void idleTransactionsShowFromThePoolerAlone() throws Exception {
        RunningPooler pooler = start();
        ApplicationClients clients = clientsOf(pooler);
        List<Connection> victims = clients.open(2);
        clients.hold(2, "billing", "begin; select 4242424242");
        victims.forEach(victim -> clients.start(victim, statement -> statement.execute(NAP)));
        FaultServer.awaitSessions(2, "state = 'idle in transaction' and state_change < now() - interval '2.5 s'");

        Found found =
                DoctorReport.to(pooler.console()).only("idle_transactions").beforeThrottles(throttles());
        assertThat(found.facts()).contains("2 of 2 connections", "\"billing\" (2)");
        assertThat(found.lines()).containsExactly("idle_transaction_timeout = 10");
    }

    @Test
    void aPoolThatLongStatementsHaveFilledIsNotDoubled() throws Exception {
        RunningPooler pooler = start();
        ApplicationClients clients = clientsOf(pooler);
        List<Connection> victims = clients.open(3);
        clients.repeat(2, "do $$ begin perform pg_sleep(60); end $$");
        FaultServer.awaitSessions(
                2, "state = 'active' and query like '%60%' and query_start < now() - interval '2.5 s'");
        victims.forEach(victim -> clients.start(victim, statement -> statement.execute(NAP)));

        Found found = DoctorReport.during("2s", 16, pooler.console(), SERVER)
                .only("long_holds")
                .beforeThrottles(throttles());
        assertThat(found.facts()).contains("2 of 2 connections were in one long statement");
        assertThat(found.changes()).extracting(Change::setting).containsExactly("statement_timeout");
    }

    @Test
    void anIdlePoolerAloneCannotVouchForItsServer() throws Exception {
        DoctorReport report = DoctorReport.to(start().console());

        assertThat(report.exitCode()).as(report.json()).isEqualTo(3);
        assertThat(report.gaps().get(0).what()).startsWith("Whether the server answers");
    }

    @Test
    void soDoShortPausesWithinTransactions() throws Exception {
        RunningPooler pooler = start();
        ApplicationClients clients = clientsOf(pooler);
        clients.repeat(5, statement -> {
            statement.execute("begin; select 1");
            Thread.sleep(250);
            statement.execute("commit");
        });
        clients.awaitRounds(2);

        assertThat(DoctorReport.to(pooler.console()).only("idle_transactions").lines())
                .containsExactly("default_pool_size = 4");
    }

    @Test
    void locksAreTracedToTheSessionAtTheHeadOfTheQueue() throws Exception {
        RunningPooler pooler = start();
        directClients().hold(1, "migration", "begin; select pg_advisory_xact_lock(4242424242)");
        ApplicationClients clients = clientsOf(pooler);
        clients.repeat(4, "do $$ begin perform pg_advisory_xact_lock(4242424242); end $$");
        FaultServer.awaitSessions(2, "wait_event_type = 'Lock'");

        Found found = DoctorReport.to(pooler.console(), SERVER).only("locks").beforeThrottles(throttles());
        assertThat(found.facts()).contains("of \"migration\" as app, which has been idle in a transaction");
        assertThat(found.changes())
                .extracting(Change::setting, Change::adds)
                .containsExactly(tuple("idle_in_transaction_session_timeout", 0), tuple("lock_timeout", 0));
        FaultServer.execute(found.lines().toArray(String[]::new));
        FaultServer.execute("alter role app reset all");
    }

    @Test
    void idleSessionsHoldAPoolInSessionMode() throws Exception {
        RunningPooler pooler = start("pool_mode = session");
        ApplicationClients clients = clientsOf(pooler);
        clients.hold(2, "web", "select 1");
        clients.arrive(2);

        assertThat(DoctorReport.during("2s", 16, pooler.console()).only("pins").lines())
                .containsExactly("pool_mode = transaction");
    }

    @Test
    void aCapIsToldFromThePoolsSize() throws Exception {
        RunningPooler pooler = start("default_pool_size = 10", "max_db_connections = 2");
        ApplicationClients clients = clientsOf(pooler);
        clients.repeat(6, NAP);
        clients.awaitRounds(8);

        assertThat(DoctorReport.to(pooler.console(), SERVER).only("cap_reached").lines())
                .containsExactly("max_db_connections = 4");
    }

    @Test
    void aLimitOnTheServerIsToldFromThePoolsSize() throws Exception {
        FaultServer.execute("alter role app connection limit 2");
        RunningPooler pooler = start("default_pool_size = 10");
        ApplicationClients clients = clientsOf(pooler);
        clients.repeat(6, NAP);
        clients.awaitRounds(8);

        Found found = DoctorReport.to(pooler.console(), SERVER).only("server_near_limit");
        assertThat(found.summary()).isEqualTo("The role app is at its limit of 2 connections.");
        assertThat(found.lines()).containsExactly("ALTER ROLE \"app\" CONNECTION LIMIT 10;");
    }

    @Test
    void aPausedPoolIsNotCalledSmall() throws Exception {
        RunningPooler pooler = start();
        ApplicationClients clients = clientsOf(pooler);
        List<Connection> held = clients.open(2);
        pooler.command("PAUSE shop");
        held.forEach(client -> clients.start(client, statement -> statement.execute(NAP)));

        assertThat(DoctorReport.to(pooler.console()).only("paused").changes()).isEmpty();
    }

    @Test
    void aPoolerNearlyFullOfClientsIsAtRisk() throws Exception {
        RunningPooler pooler = start("max_client_conn = 10");
        clientsOf(pooler).open(9);

        Found found = DoctorReport.to(pooler.console()).only("clients_near_limit");
        assertThat(found.severity()).isEqualTo("warning");
        assertThat(found.lines()).containsExactly("max_client_conn = 22");
    }

    @Test
    void aHealthySystemYieldsNothingIdleOrBusy() throws Exception {
        RunningPooler pooler = start("default_pool_size = 6");
        DoctorReport.to(pooler.console(), SERVER).isHealthy();

        ApplicationClients clients = clientsOf(pooler);
        clients.repeat(4, NAP);
        clients.repeat(2, statement -> {
            statement.execute("begin; select 1");
            statement.execute("select count(*) from pg_class");
            statement.execute("commit");
            Thread.sleep(5);
        });
        clients.awaitRounds(50);
        DoctorReport.during("4s", 16, pooler.console(), SERVER).isHealthy();
        assertThat(clients.errors()).isEmpty();
    }

    /** Each client more adds about 50 ms to every wait, so the fortieth or so is the first to time out. */
    @Test
    void inASlowlyRisingLoadTheWarningComesBeforeTheFirstTimeout() throws Exception {
        RunningPooler pooler = start("query_wait_timeout = 2");
        ApplicationClients clients = clientsOf(pooler);
        Iterator<Connection> arrivals = clients.open(80).iterator();
        Random random = new Random(8);
        ApplicationClients.Work request = statement -> {
            statement.execute("do $$ begin perform pg_sleep(0.1); end $$");
            Thread.sleep(random.nextInt(400));
        };
        DoctorReport report = DoctorReport.watching(pooler.console(), SERVER);

        boolean warned = false;
        while (!warned && clients.errors().isEmpty()) {
            clients.start(arrivals.next(), request);
            Thread.sleep(500);
            warned = report.progress().contains("waiting for pool shop/app is growing");
        }
        assertThat(clients.errors()).as(report.progress()).isEmpty();

        arrivals.forEachRemaining(client -> clients.start(client, request));
        await().atMost(FaultServer.PATIENCE).until(() -> !clients.errors().isEmpty());
        assertThat(report.interrupt().findings()).extracting(Found::kind).contains("wait_growing", "pool_too_small");
    }
}
