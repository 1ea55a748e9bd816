package dev.headroom.core.queries;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.core.queries.QueryReport.Window;
import dev.headroom.core.queries.QueryRow.By;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class QueryStatisticsTest implements StatementTimer.Client {
    private static final long MS = 1_000_000;
    private static final long MAX_BYTES = 2 << 20;
    private static final Query SELECT = new Query(10, "SELECT ?");
    private static final Query UPDATE = new Query(11, "UPDATE t SET a = ?");
    private static final Query COMMIT = new Query(12, "COMMIT");
    private static final Tags EXPORT = new Tags(List.of("action=export"), 1);

    private final List<LongHold> logged = new ArrayList<>();
    private final QueryStatistics statistics =
            new QueryStatistics(MAX_BYTES, new LongHolds(Duration.ofSeconds(10), logged::add), 0);
    private final QueryRecorder recorder = new QueryRecorder(statistics);
    private final Caller caller = new Caller("shop", null, "app", "web");
    private final StatementTimer timer = new StatementTimer(this);
    private long now;

    @Override
    public QueryRecorder recorder() {
        return recorder;
    }

    @Override
    public Caller caller() {
        return caller;
    }

    private void run(Query query, Tags tags, long millis, boolean stillHolds) {
        timer.sent(query, tags, now);
        timer.requestSent();
        now += millis * MS;
        timer.answered(stillHolds, now);
    }

    private List<QueryRow> rows(By by, Window window) {
        recorder.flush();
        return statistics.report(by, window, Integer.MAX_VALUE, now).rows();
    }

    private QueryRow row(Query query) {
        return rows(By.QUERY, Window.SINCE_START).stream()
                .filter(row -> row.key().name().equals(query.hexId()))
                .findFirst()
                .orElseThrow();
    }

    @Test
    void idleTimeGoesToTheStatementBeforeItAndTheWaitToTheFirst() {
        timer.waited(7 * MS);
        run(SELECT, EXPORT, 2, true);
        now += 500 * MS;
        run(UPDATE, Tags.NONE, 3, true);
        now += 10 * MS;
        run(COMMIT, Tags.NONE, 1, false);
        now += 9000 * MS;
        run(COMMIT, Tags.NONE, 1, false);

        assertThat(rows(By.QUERY, Window.LAST_MINUTE))
                .extracting(row -> row.key().text() + " " + row.held().total() + " "
                        + row.ran().total() + " " + row.waited().total())
                .containsExactly("SELECT ? 502000 2000 7000", "UPDATE t SET a = ? 13000 3000 0", "COMMIT 2000 2000 0");
        assertThat(row(SELECT).held().max()).isEqualTo(502_000);
        assertThat(row(UPDATE).filter(By.QUERY)).isEqualTo(QueryFilter.ofQuery(SELECT.hexId()));
        assertThat(rows(By.TAG, Window.LAST_MINUTE)).singleElement().satisfies(tag -> {
            assertThat(tag.held().total()).isEqualTo(516_000);
            assertThat(tag.calls()).isEqualTo(3);
        });
    }

    @Test
    void aStatementIsLimitedAtTheStartOfTheTransactionsInWhichItHoldsConnectionsMost() {
        for (int i = 0; i < 10; i++) {
            run(UPDATE, Tags.NONE, 10, false);
            if (i == 4) {
                assertThat(row(UPDATE).firstQueryId()).isEqualTo(UPDATE.hexId());
                run(SELECT, Tags.NONE, 1, true);
                run(UPDATE, Tags.NONE, 500, false);
            }
        }
        assertThat(row(UPDATE).firstQueryId()).isEqualTo(SELECT.hexId());
    }

    @Test
    void aHoldShowsWhileItLastsIsCountedOnceAndIsLoggedOnce() {
        run(SELECT, EXPORT, 1, true);
        for (int second = 1; second <= 12; second++) {
            now += 1000 * MS;
            timer.accrue(now);
            assertThat(row(SELECT).held().total())
                    .isEqualTo(row(SELECT).held().max())
                    .isEqualTo(1000 + second * 1_000_000L);
        }
        timer.released(now);

        assertThat(row(SELECT).held().total())
                .isEqualTo(row(SELECT).held().max())
                .isEqualTo(12_001_000);
        assertThat(logged)
                .singleElement()
                .asString()
                .contains("10001 ms", "idle in a transaction", "action=export", "SELECT ?");
    }

    @Test
    void statementsThatAreSentTogetherShareTheirTime() {
        timer.sentBegin(new Query(13, "BEGIN"), Tags.NONE, now);
        timer.sentParse(UPDATE, Tags.NONE, now);
        IntStream.range(0, 3).forEach(i -> timer.sent(UPDATE, Tags.NONE, now));
        timer.sent(SELECT, Tags.NONE, now);
        timer.requestSent();
        timer.sent(COMMIT, Tags.NONE, now);
        timer.requestSent();
        assertThat(timer.first()).isEqualTo(UPDATE);
        timer.answered(true, 8 * MS);
        timer.erred("40001");
        timer.answered(false, 9 * MS);

        assertThat(rows(By.QUERY, Window.LAST_MINUTE))
                .extracting(row -> row.key().text() + " " + row.calls() + " " + row.errors() + " "
                        + row.held().total())
                .containsExactly("UPDATE t SET a = ? 3 0 6000", "SELECT ? 1 0 2000", "COMMIT 1 1 1000");
    }

    @Test
    void aPipelineWithNoEndTakesBoundedMemoryAndLosesNoCall() {
        for (int i = 0; i < 5000; i++) {
            timer.sent(i % 2 == 0 ? SELECT : UPDATE, Tags.NONE, now);
        }
        timer.answered(false, now);
        run(SELECT, Tags.NONE, 1, false);

        assertThat(Stream.of(SELECT, UPDATE, Query.LONG_PIPELINE)
                        .map(query -> row(query).calls()))
                .containsExactly(501L, 500L, 4000L);
    }

    @Test
    void percentilesAreWithinAnEighth() {
        IntStream.rangeClosed(1, 1000).forEach(millis -> run(SELECT, Tags.NONE, millis, false));

        assertThat(row(SELECT).ran().p50()).isBetween(437_500L, 562_500L);
        assertThat(row(SELECT).ran().p99()).isBetween(866_250L, 1_000_000L);
    }

    @Test
    void aStatementLeavesEachWindowInTurnAndStaysInTheTotal() {
        run(SELECT, Tags.NONE, 1, false);
        recorder.flush();
        List<Integer> sizes = new ArrayList<>();
        for (int second = 1; second <= 340; second++) {
            now += 1000 * MS;
            statistics.tick(now);
            if (Set.of(60, 95, 300, 340).contains(second)) {
                sizes.add(Stream.of(Window.values())
                        .mapToInt(window -> rows(By.QUERY, window).size())
                        .sum());
            }
        }
        assertThat(sizes).containsExactly(3, 2, 2, 1);
    }

    @Test
    void aFloodOfShapesAndTagsLosesNoCallAndHidesNoCulprit() {
        flood(30_000);
    }

    @Test
    @Tag("external")
    void norDoesAMillion() {
        flood(1_000_000);
    }

    private void flood(int distinct) {
        for (int i = 0; i < distinct; i++) {
            run(new Query(100 + i, "SELECT c" + i + " FROM t"), new Tags(List.of("user=" + i), 100 + i), 1, false);
            if (i % 1000 == 999) {
                run(SELECT, EXPORT, 100, false);
                statistics.tick(now);
                assertThat(statistics.bytes()).isLessThanOrEqualTo(MAX_BYTES);
            }
        }
        for (By by : List.of(By.QUERY, By.TAG)) {
            List<QueryRow> rows = rows(by, Window.SINCE_START);
            assertThat(rows.get(0).key().name()).isIn(SELECT.hexId(), "action=export");
            assertThat(rows.get(0).calls()).isEqualTo(distinct / 1000);
            assertThat(rows.get(rows.size() - 1).isOther()).isTrue();
            assertThat(rows.stream().mapToLong(QueryRow::calls).sum()).isEqualTo(distinct + distinct / 1000);
        }
    }

    @Test
    void aTransactionOfKnownStatementsAllocatesNothing() {
        com.sun.management.ThreadMXBean threads =
                (com.sun.management.ThreadMXBean) java.lang.management.ManagementFactory.getThreadMXBean();
        TagReader reader = new TagReader();
        byte[] sql = "SELECT 1 /*action='export',traceparent='00-1'*/".getBytes(UTF_8);
        TagReader.Tokens tokens = (text, length) -> 0;
        long allocated = 0;
        for (int round = 0; round < 2; round++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < 10_000; i++) {
                run(SELECT, reader.read(sql, sql.length, tokens), 1, true);
                run(COMMIT, Tags.NONE, 1, false);
            }
            allocated = threads.getCurrentThreadAllocatedBytes() - before;
        }
        assertThat(allocated).isLessThan(10_000);
    }
}
