package dev.headroom.contract.faults;

import static dev.headroom.contract.faults.Fault.Harm.ANYBODY;
import static dev.headroom.contract.faults.Fault.Harm.NOBODY;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.FutureTask;

/** What goes wrong behind either front end. */
record ServerFaults(BankDatabase bank, ConnectionCapCheck capCheck, Random random) {
    /** Each invalidates what the clients have prepared and the front end has looked up, and changes no reply. */
    private static final List<String> MIGRATIONS = List.of(
            "ALTER TABLE account ADD remark text DEFAULT 'none'; ALTER TABLE account DROP remark",
            "ALTER TABLE ledger ALTER amount TYPE int8; ALTER TABLE ledger ALTER amount TYPE int",
            "CREATE INDEX next ON ledger (id); DROP INDEX ledger_id_idx; ALTER INDEX next RENAME TO ledger_id_idx",
            "ALTER TABLE account RENAME TO moved; ALTER TABLE moved RENAME TO account",
            """
            CREATE OR REPLACE FUNCTION approve() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
            CREATE OR REPLACE TRIGGER approval BEFORE INSERT ON ledger FOR EACH ROW EXECUTE FUNCTION approve()""",
            "DROP FUNCTION IF EXISTS approve CASCADE");

    List<Fault> all() {
        return List.of(
                new Fault("migrations", NOBODY, length -> Fault.repeat(length, 20, this::migrate)),
                new Fault("backends terminated", ANYBODY, length -> Fault.repeat(length, 50, this::terminateSome)),
                new Fault("a backend killed with SIGKILL", ANYBODY, length -> killOne()),
                new Fault("server crashed", ANYBODY, this::crash),
                new Fault("network black-holed", ANYBODY, length -> blackHole(length, () -> {})),
                new Fault("network black-holed, then reset", ANYBODY, length -> blackHole(length, bank.network::reset)),
                new Fault(
                        "network reset",
                        ANYBODY,
                        length -> Fault.repeat(length, 300, () -> capCheck.severing(bank.network::reset))));
    }

    /** In one transaction, on a direct connection. */
    private void migrate() throws SQLException {
        String tenant = ClientProfile.TENANTS.get(random.nextInt(ClientProfile.TENANTS.size()));
        try (Connection owner = bank.server.connect(tenant)) {
            owner.createStatement().execute(MIGRATIONS.get(random.nextInt(MIGRATIONS.size())));
        } catch (SQLException e) {
            if (!"40P01".equals(e.getSQLState())) {
                throw e;
            }
        }
    }

    void terminateSome() throws SQLException {
        try (Connection admin = bank.admin()) {
            admin.createStatement()
                    .execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                            + " WHERE usename <> 'postgres' AND pid % 3 = " + random.nextInt(3));
        }
    }

    /** The server then ends all of its other processes, and recovers. */
    private void killOne() throws SQLException {
        try (Connection victim = bank.admin();
                Connection witness = bank.admin()) {
            long pid = BankDatabase.column(victim, "SELECT pg_backend_pid()").get(0);
            ProcessHandle.of(pid).orElseThrow().destroyForcibly();
            Await.until("the server notices", () -> !witness.isValid(0));
        }
        awaitServer();
    }

    private void crash(Duration length) throws Exception {
        bank.server.crash();
        Thread.sleep(length.toMillis());
        // pg_ctl looks only every 100 ms, which would flatter the recovery.
        var started = new FutureTask<>(() -> {
            bank.server.startAgain();
            return true;
        });
        new Thread(started).start();
        awaitServer();
    }

    private void awaitServer() {
        Await.until("the server is back", () -> {
            bank.admin().close();
            return true;
        });
    }

    private void blackHole(Duration length, Runnable beforeHealing) throws Exception {
        bank.network.blackHole();
        Thread.sleep(length.toMillis());
        capCheck.severing(() -> {
            beforeHealing.run();
            bank.network.heal();
        });
    }
}
