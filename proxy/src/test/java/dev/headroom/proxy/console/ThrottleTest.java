package dev.headroom.proxy.console;

import static dev.headroom.proxy.console.Operator.ADMIN;
import static dev.headroom.proxy.rig.Stage.POOL_SIZE;
import static dev.headroom.proxy.rig.Stage.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.headroom.proxy.rig.Postgres;
import dev.headroom.proxy.rig.Reply;
import dev.headroom.proxy.rig.Send;
import dev.headroom.proxy.rig.Stage;
import dev.headroom.proxy.rig.WireClient;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ThrottleTest {
    private static final String DATABASE = Postgres.createDatabase();
    private static final String EXPORT = "SELECT 1 /*action='export'*/";
    private static final String TAG = "throttles.exports.tag=action=export";
    private static final String LIMIT = "throttles.exports.max_connections=";

    @RegisterExtension
    final Stage stage = new Stage(DATABASE);

    private Operator operator;

    private void start(String... settings) {
        stage.start(Stream.concat(Stream.of(ADMIN), Stream.of(settings)).toArray(String[]::new));
        operator = new Operator(stage);
    }

    private WireClient exporting() {
        WireClient client = stage.client();
        client.execute("BEGIN");
        client.execute(EXPORT);
        return client;
    }

    private WireClient waiting(int place) {
        WireClient client = stage.client();
        client.send(Send.query(EXPORT));
        await("waiting", place);
        return client;
    }

    private void await(String column, int value) {
        eventually(
                () -> assertThat(operator.row("THROTTLES", "name", "exports")).containsEntry(column, "" + value));
    }

    @Test
    void matchingRequestsWaitForTheirOwnPlacesAndOnlyAtTheStartOfATransaction() {
        start(POOL_SIZE + 4, TAG, LIMIT + 1);
        WireClient first = exporting();
        WireClient second = waiting(1);

        assertThat(stage.pool().waiting()).isZero();
        assertThat(operator.row("WAITERS", "waits_for", "throttle")).containsEntry("tags", "action=export");
        WireClient other = stage.holder();
        other.execute(EXPORT);
        first.execute(EXPORT);
        await("holding", 2);
        first.execute("COMMIT");
        await("holding", 1);
        await("waiting", 1);
        other.close();

        assertThat(second.answer()).contains("D 1");
        await("holding", 0);
    }

    @Test
    void aRefusalNamesTheThrottleAndFailsTheTransactionAsAnyErrorWould() {
        start(TAG, LIMIT + 1);
        exporting();
        WireClient late = stage.client();
        stage.reload("database.acquire_timeout=50ms");
        late.execute("BEGIN");

        List<Reply> replies = late.exchange(Send.parse("", EXPORT), Send.bind(""), Send.execute(), Send.sync());

        assertThat(replies).extracting(Reply::toString).containsExactly("E 53300", "Z E");
        assertThat(replies.get(0).field('M')).contains("throttle \"exports\"");
        assertThat(replies.get(0).field('D')).contains("max_connections is 1", "tag='action=export'");
        assertThat(late.query("ROLLBACK")).endsWith("Z I");
        assertThat(operator.row("TAGS", "tag", "action=export")).containsEntry("refusals", "1");
        await("refused", 1);
    }

    @Test
    void theConsoleAddsChangesAndRemovesOneAtOnceAndAReloadLeavesIt() {
        start();
        exporting();
        operator.run("THROTTLE exports tag='action=export' max_connections=1;");
        assertThat(operator.row("THROTTLES", "filter", "tag='action=export'")).containsEntry("holding", "1");
        operator.run("RELOAD");

        WireClient admitted = waiting(1);
        operator.run("THROTTLE exports max_connections = 2");
        assertThat(admitted.answer()).contains("D 1");

        operator.run("THROTTLE exports max_connections=1");
        WireClient refused = waiting(1);
        operator.run("THROTTLE exports max_connections=0");
        assertThat(refused.answer()).containsExactly("E 53300", "Z I");
        assertThat(refused.query(EXPORT)).containsExactly("E 53300", "Z I");

        operator.run("THROTTLE exports max_connections=1");
        WireClient freed = waiting(1);
        operator.run("UNTHROTTLE exports");
        assertThat(freed.answer()).contains("D 1");
        assertThat(operator.show("THROTTLES")).isEmpty();
    }

    @Test
    void waitersGoOnWaitingWhenTheFilterChangesAndStillMatches() {
        start(TAG, LIMIT + 1);
        WireClient holder = exporting();
        WireClient waiter = waiting(1);

        operator.run("THROTTLE exports tag='action=export' user=postgres max_connections=0");
        assertThat(waiter.answer()).containsExactly("E 53300", "Z I");

        operator.run("THROTTLE exports max_connections=1");
        waiter = waiting(1);
        operator.run("THROTTLE exports tag='action=export' max_connections=1");
        await("matched", 1);
        await("waiting", 1);
        holder.execute("COMMIT");
        assertThat(waiter.answer()).contains("D 1");
        await("holding", 0);
    }

    @Test
    void aDryRunCountsAndHoldsNothingUp() {
        start(TAG, LIMIT + 1, "throttles.exports.dry_run=true");
        exporting();
        exporting();
        exporting();
        assertThat(operator.row("THROTTLES", "dry_run", "1"))
                .containsAllEntriesOf(Map.of("matched", "3", "delayed", "2", "waiting", "0", "holding", "3"));

        stage.reload("throttles.exports.dry_run=false");
        await("holding", 3);
        waiting(1);
    }

    @Test
    void aQueryIdStopsBatchedAndConsecutiveRequestsButOnlyWhereAllOfTheFilterMatches() {
        start();
        WireClient client = stage.client();
        client.execute("SELECT 1");
        String filter = "query=" + operator.row("QUERIES", "query", "SELECT ?").get("query_id");

        operator.run("THROTTLE exports " + filter + " database=elsewhere max_connections=0");
        client.execute("SELECT 1");
        operator.run("THROTTLE exports " + filter + ", user=postgres, database=" + DATABASE + ", max_connections=0");
        for (int round = 0; round < 5; round++) {
            IntStream.range(0, 10).forEach(i -> client.execute("SELECT 1 + 1"));
            assertThat(client.query("select 2")).containsExactly("E 53300", "Z I");
        }
        assertThat(client.ask(Send.parse("s", "SELECT $1"), Send.sync())).containsExactly("1", "Z I");
        assertThat(client.ask(Send.bind("s", "1"), Send.execute(), Send.sync())).containsExactly("E 53300", "Z I");
    }

    @Test
    void waitersThatCancelOrLeaveGiveUpTheirTurn() {
        start(TAG, LIMIT + 1);
        WireClient holder = exporting();
        WireClient cancelling = waiting(1);
        WireClient leaving = waiting(2);

        cancelling.cancel();
        assertThat(cancelling.answer()).containsExactly("E 57014", "Z I");
        leaving.close();
        holder.close();
        await("waiting", 0);
        await("holding", 0);
        assertThat(cancelling.query(EXPORT)).contains("D 1");
    }

    @Test
    void aCrowdNeverPassesTheLimit() throws Exception {
        start(TAG, LIMIT + 2, POOL_SIZE + 8);
        stage.direct().execute("CREATE SEQUENCE began; CREATE SEQUENCE ended");
        List<Future<Long>> peaks = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            WireClient client = stage.client();
            peaks.add(stage.inBackground(() -> {
                long peak = 0;
                for (int round = 0; round < 15; round++) {
                    client.execute("BEGIN");
                    long began = Long.parseLong(client.value("SELECT nextval('began') /*action='export'*/"));
                    peak = Math.max(peak, began - Long.parseLong(client.value("SELECT nextval('ended')")) + 1);
                    client.execute("COMMIT");
                    client.execute(EXPORT);
                }
                return peak;
            }));
        }
        for (Future<Long> peak : peaks) {
            assertThat(peak.get()).isLessThanOrEqualTo(2);
        }
        await("holding", 0);
        await("matched", 240);
    }

    @Test
    void mistakesAreNamedAndChangeNothing() {
        start("proxy.stats_users=watcher");
        assertThat(operator.error("THROTTLE exports max_connections=2")).contains("at least one of tag");
        assertThat(operator.error("THROTTLE exports tag='action=export'")).contains("has no max_connections");
        assertThat(operator.error("THROTTLE exports tag=export max_connections=2"))
                .contains("such as action=export");
        assertThat(operator.error("THROTTLE exports query=12 max_connections=2"))
                .contains("16 hexadecimal digits");
        assertThat(operator.error("THROTTLE exports app=web max_connections=2"))
                .contains("\"app\"", "application_name");
        assertThat(operator.error("THROTTLE exports user='a max_connections=2")).contains("expected key='value'");
        assertThat(operator.error("THROTTLE tag='a=b' max_connections=2")).contains("a name");
        assertThat(operator.error("UNTHROTTLE exports")).contains("no such throttle");
        assertThat(new Operator(stage, "watcher").error("THROTTLE x user=a max_connections=0"))
                .contains("admin");
        assertThatThrownBy(() -> stage.reload(LIMIT + 2))
                .hasMessageContaining("throttle \"exports\" needs at least one");
        assertThat(operator.show("THROTTLES")).isEmpty();
    }
}
