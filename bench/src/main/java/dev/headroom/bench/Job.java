package dev.headroom.bench;

import java.util.List;

/** What one kind of client does again and again, on pgbench's tables. A statement may use :aid, :bid, :tid and :delta. */
enum Job {
    WRITE(false, false, "UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = :aid"),
    POINT_READ(true, false, "SELECT abalance FROM pgbench_accounts WHERE aid = :aid"),
    POINT_READ_IN_TRANSACTION(true, true, "SELECT abalance FROM pgbench_accounts WHERE aid = :aid"),
    /** It computes for about 14 ms. */
    REPORT(true, false, "SELECT sum(g) FROM generate_series(1, 100000) g"),
    REPORT_IN_TRANSACTION(true, true, "SELECT sum(g) FROM generate_series(1, 100000) g"),
    SLEEP(true, false, "SELECT pg_sleep(0.02)"),
    CONVOY(false, true, "UPDATE pgbench_branches SET bbalance = bbalance + 1 WHERE bid = 1", "SELECT pg_sleep(0.002)"),
    TPCB(
            false,
            true,
            "UPDATE pgbench_accounts SET abalance = abalance + :delta WHERE aid = :aid",
            "SELECT abalance FROM pgbench_accounts WHERE aid = :aid",
            "UPDATE pgbench_tellers SET tbalance = tbalance + :delta WHERE tid = :tid",
            "UPDATE pgbench_branches SET bbalance = bbalance + :delta WHERE bid = :bid",
            "INSERT INTO pgbench_history (tid, bid, aid, delta, mtime) VALUES (:tid, :bid, :aid, :delta, CURRENT_TIMESTAMP)"),
    /** In a database of its own, 200 times a second. */
    QUIET_READ(true, false, "SELECT n FROM quiet WHERE n = :tid");

    static final String QUIET_DATABASE = "quiet";
    static final int QUIET_RATE = 200;

    /** A value is drawn evenly from {@code least} to {@code perScale} times the scale, or to {@code -least} if that is 0. */
    record Variable(String name, int least, int perScale) {
        int most(int scale) {
            return perScale == 0 ? -least : perScale * scale;
        }
    }

    static final List<Variable> VARIABLES = List.of(
            new Variable("aid", 1, 100_000),
            new Variable("bid", 1, 1),
            new Variable("tid", 1, 10),
            new Variable("delta", -5000, 0));

    final boolean reads;
    final boolean transaction;

    @SuppressWarnings("ImmutableEnumChecker") // List.of is.
    final List<String> statements;

    Job(boolean reads, boolean transaction, String... statements) {
        this.reads = reads;
        this.transaction = transaction;
        this.statements = List.of(statements);
    }

    String script(int scale) {
        String body = String.join(";\n", statements) + ";\n";
        StringBuilder script = new StringBuilder();
        VARIABLES.stream()
                .filter(variable -> body.contains(":" + variable.name))
                .forEach(variable -> script.append(
                        "\\set %s random(%d, %d)\n".formatted(variable.name, variable.least, variable.most(scale))));
        return script + (transaction ? "BEGIN;\n" + body + "COMMIT;\n" : body);
    }
}
