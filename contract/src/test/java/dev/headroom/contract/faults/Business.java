package dev.headroom.contract.faults;

import static dev.headroom.contract.faults.Visit.STAMP;
import static dev.headroom.contract.faults.Visit.expect;

import java.io.IOException;
import java.io.StringReader;
import java.sql.SQLException;
import java.util.Random;
import java.util.Set;
import org.postgresql.PGConnection;

/** What one client asks of the bank, in a seeded order. It tells the {@link Journal} what became of each transfer. */
final class Business {
    private static final String MOVE = "UPDATE account SET balance = balance + ? WHERE id = ? RETURNING " + STAMP;
    private static final String ENTER = "INSERT INTO ledger VALUES (?, ?, ?, ?) RETURNING " + STAMP;
    private static final String AT_ONCE = """
            WITH entry AS (INSERT INTO ledger VALUES (?, ?, ?, ?) RETURNING *)
            , moved AS (UPDATE account SET balance = balance + CASE account.id WHEN payer THEN -amount ELSE amount END
                        FROM entry WHERE account.id IN (payer, payee))
            SELECT id,\s""" + STAMP + " FROM entry";

    /** After one of these the client knows that nothing was committed: a refusal, a cancel and a deadlock. */
    private static final Set<String> ROLLED_BACK = Set.of("53300", "57014", "40P01");

    private final Desk desk;
    private final Random random;
    private final Reports reports;
    private long nextId;
    private long lastCommitted;

    private interface Commit {
        void run() throws SQLException;
    }

    Business(Desk desk, Random random, long firstId, Reports reports) {
        this.desk = desk;
        this.random = random;
        this.reports = reports;
        nextId = firstId;
    }

    void next(Visit visit) throws SQLException, IOException {
        int choice = random.nextInt(100);
        if (desk.reader()) {
            for (int i = 0; i < 3; i++) {
                lookUp(visit);
            }
        } else if (choice < 30) {
            transferAtOnce(visit);
        } else if (choice < 60) {
            transferInSteps(visit);
        } else if (choice < 72 && desk.exposed()) {
            dawdle(visit);
        } else if (choice < 72) {
            lookUp(visit);
        } else if (choice < 80) {
            visit.set(desk.number() + "-" + random.nextInt(1000));
        } else if (choice < 85) {
            expect("0", visit.ask("SELECT sum(balance), " + STAMP + " FROM account"), "the sum of all balances");
        } else if (choice < 88) {
            echo(visit);
        } else if (choice < 92) {
            scroll(visit);
        } else if (desk.exposed()) {
            keepNotes(visit);
        } else {
            dawdle(visit);
        }
    }

    /** Long enough for a cancel to land, whether it is this client's or has gone astray. */
    private void dawdle(Visit visit) throws SQLException {
        visit.ask("SELECT pg_sleep(0.02), " + STAMP);
    }

    /** Short and pure, so the proxy batches it. */
    private void lookUp(Visit visit) throws SQLException {
        String found = visit.ask("SELECT count(*), " + STAMP + " FROM ledger WHERE id = ?", lastCommitted);
        expect(lastCommitted == 0 ? "0" : "1", found, "the entries of the acknowledged transfer " + lastCommitted);
    }

    private void transferAtOnce(Visit visit) throws SQLException {
        long id = nextId++;
        int payer = random.nextInt(Bank.ACCOUNTS - 1);
        int amount = random.nextInt(-99, 100);
        commit(id, () -> visit.ask(AT_ONCE, id, payer, payeeFor(payer), amount));
    }

    private void transferInSteps(Visit visit) throws SQLException, IOException {
        long id = nextId++;
        int payer = random.nextInt(Bank.ACCOUNTS - 1);
        int payee = payeeFor(payer);
        int amount = random.nextInt(-99, 100);
        try {
            visit.connection.setAutoCommit(false);
            visit.ask(MOVE, -amount, payer);
            visit.ask(MOVE, amount, payee);
            if (random.nextInt(4) == 0) {
                String row = id + "\t" + payer + "\t" + payee + "\t" + amount + "\n";
                PGConnection driver = visit.connection.unwrap(PGConnection.class);
                expect(1L, driver.getCopyAPI().copyIn("COPY ledger FROM STDIN", new StringReader(row)), "a COPY");
            } else {
                visit.ask(ENTER, id, payer, payee, amount);
            }
        } catch (SQLException | IOException e) {
            reports.voided(id);
            throw e;
        }
        if (random.nextInt(10) == 0) {
            reports.voided(id);
            visit.connection.rollback();
        } else {
            commit(id, visit.connection::commit);
        }
        visit.connection.setAutoCommit(true);
    }

    /** Always the higher number, so that transfers lock in one order. */
    private int payeeFor(int payer) {
        return random.nextInt(payer + 1, Bank.ACCOUNTS);
    }

    private void commit(long id, Commit commit) throws SQLException {
        try {
            commit.run();
        } catch (SQLException e) {
            if (ROLLED_BACK.contains(String.valueOf(e.getSQLState()))) {
                reports.voided(id);
            }
            throw e;
        }
        lastCommitted = id;
        reports.committed(desk.tenant(), id);
    }

    /** Large enough to be streamed in both directions. */
    private void echo(Visit visit) throws SQLException {
        String text = Long.toHexString(random.nextLong()).repeat(random.nextInt(1, 12_000));
        expect(text, visit.ask("SELECT ?::text, " + STAMP, text), "an echo");
    }

    private void scroll(Visit visit) throws SQLException {
        visit.connection.setAutoCommit(false);
        expect("50", visit.ask(50, "SELECT n, " + STAMP + " FROM generate_series(1, 50) n"), "a cursor");
        visit.connection.commit();
        visit.connection.setAutoCommit(true);
    }

    /** A temporary table pins the backend. Creating it fails if another client's is still there. */
    private void keepNotes(Visit visit) throws SQLException {
        long note = random.nextLong();
        try {
            visit.run("CREATE TEMP TABLE note AS SELECT " + note + " AS note");
            expect(Long.toString(note), visit.ask("SELECT note, " + STAMP + " FROM note"), "a temporary table");
            visit.run("DROP TABLE note");
        } catch (SQLException e) {
            visit.close();
            throw e;
        }
    }
}
