package dev.headroom.proxy.console;

import static dev.headroom.proxy.console.Operator.ADMIN;
import static dev.headroom.proxy.rig.Stage.POOL_SIZE;
import static dev.headroom.proxy.rig.Stage.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.proxy.Proxy;
import dev.headroom.proxy.config.Tuning;
import dev.headroom.proxy.rig.Http;
import dev.headroom.proxy.rig.Postgres;
import dev.headroom.proxy.rig.Reply;
import dev.headroom.proxy.rig.Send;
import dev.headroom.proxy.rig.Stage;
import dev.headroom.proxy.rig.WireClient;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class QueriesTest {
    private static final String DATABASE = Postgres.createDatabase();
    private static final String EXPORT = " /*controller='reports',action='export'*/";

    @RegisterExtension
    final Stage stage = new Stage(DATABASE);

    private static long number(Map<String, String> row, String column) {
        return Long.parseLong(row.get(column));
    }

    @Test
    void everyProtocolAndBatchCountsInOneRow() {
        stage.start(new Tuning(false, true), ADMIN);
        WireClient client = stage.own(WireClient.connect(stage.port(), DATABASE, Map.of("application_name", "web")));
        String sql = "SELECT 1 WHERE 1 IN ($1, 2)" + EXPORT;
        client.ask(Send.parse("s", sql), Send.describe('S', "s"), Send.sync());
        for (int i = 0; i < 20; i++) {
            client.execute("select 7 where 1 in (" + "1, ".repeat(i) + "2)" + EXPORT);
            client.ask(Send.parse("", sql), Send.bind("", "1"), Send.execute(), Send.sync());
            client.ask(Send.bind("s", i == 19 ? "x" : "1"), Send.execute(), Send.sync());
        }
        client.send(Send.bind("s", "1"), Send.execute(), Send.bind("s", "1"), Send.execute(), Send.sync());
        client.ask(Send.bind("s", "1"), Send.execute(), Send.sync());
        client.answer();

        Operator operator = new Operator(stage);
        assertThat(operator.number("BATCHING", DATABASE, "total_batched_reads")).isPositive();
        assertThat(operator.show("QUERIES")).singleElement().satisfies(row -> {
            assertThat(row)
                    .containsEntry("database", DATABASE)
                    .containsEntry("calls", "63")
                    .containsEntry("errors", "1");
            assertThat(row.get("query")).isEqualToIgnoringCase("SELECT ? WHERE ? IN (?)");
        });
        assertThat(operator.show("TAGS 1m", "calls", "63"))
                .extracting(row -> row.get("tag"))
                .containsExactlyInAnyOrder("controller=reports", "action=export");
        assertThat(operator.row("APPLICATIONS total", "application_name", "web"))
                .containsEntry("calls", "63");
        assertThat(operator.show("TAGS 5m LIMIT 1"))
                .hasSize(2)
                .last()
                .matches(row -> row.get("tag").equals("other"));
        assertThat(operator.error("SHOW QUERIES 2h")).contains("[1m|5m|total]");
    }

    @Test
    void anIdleTransactionIsChargedToItsStatementWhileItLastsAndItsVictimsShow() {
        stage.start(ADMIN, POOL_SIZE + 1);
        Operator operator = new Operator(stage);
        WireClient victim = stage.client();
        WireClient holder = stage.holder();
        holder.execute("SELECT lower('A')" + EXPORT);
        stage.reload("database.acquire_timeout=300ms");

        assertThat(victim.query("SELECT upper('a')")).containsExactly("E 53300", "Z I");
        assertThat(operator.row("HOLDERS", "query", "SELECT lower(?)"))
                .containsEntry("tags", "controller=reports,action=export")
                .containsEntry(
                        "first_query_id",
                        operator.row("QUERIES", "query", "SELECT ?").get("query_id"));
        Map<String, String> culprit = operator.row("QUERIES", "query", "SELECT lower(?)");
        assertThat(culprit)
                .containsEntry("holding", "1")
                .containsEntry("transactions", "0")
                .containsEntry(
                        "first_query_id",
                        operator.row("QUERIES", "query", "SELECT ?").get("query_id"));
        assertThat(number(culprit, "hold_total_us") - number(culprit, "run_total_us"))
                .isGreaterThan(250_000);
        Map<String, String> refused = operator.row("QUERIES", "query", "SELECT upper(?)");
        assertThat(refused).containsEntry("refusals", "1").containsEntry("calls", "0");
        assertThat(number(refused, "wait_max_us")).isGreaterThan(250_000);
    }

    @Test
    void aHolderIsDeferrableUntilItWrites() {
        stage.start(ADMIN);
        Operator operator = new Operator(stage);
        WireClient holder = stage.holder();
        assertThat(operator.row("HOLDERS", "state", "idle_in_transaction")).containsEntry("deferrable", "1");

        holder.execute("CREATE TABLE written ()");
        holder.execute("SELECT 1");
        assertThat(operator.row("HOLDERS", "state", "idle_in_transaction")).containsEntry("deferrable", "0");
        assertThat(operator.row("RUNNING", "server", "127.0.0.1:" + Postgres.port()))
                .containsEntry("slow_read_limit", null)
                .containsEntry("write_limit", null)
                .containsEntry("reason", "");
    }

    @Test
    void aPinNamesTheStatementThatMadeIt() {
        stage.start(ADMIN);
        Operator operator = new Operator(stage);
        WireClient client = stage.holder();
        client.execute("SELECT pg_advisory_lock(23)" + EXPORT);
        client.execute("COMMIT");
        client.execute("SELECT 2");

        for (String table : List.of("PINS", "HOLDERS")) {
            eventually(() -> assertThat(operator.row(table, "reasons", "advisory_lock"))
                    .containsEntry("query", "SELECT pg_advisory_lock(?)")
                    .containsEntry("tags", "controller=reports,action=export"));
        }
    }

    @Test
    void noConstantParameterOrCommentIsShownAnywhere() {
        Proxy proxy = stage.start(ADMIN, "http.listen=127.0.0.1:0");
        WireClient client = stage.client();
        for (String sql : List.of(
                "SELECT 'secret', 987654321 /* secret */ -- secret",
                "ALTER ROLE nobody_here PASSWORD 'secret'",
                "CREATE TABLE unseen (a text DEFAULT 'secret' CHECK (a <> $$secret$$))",
                "SET app.key = secret",
                "DO $$ BEGIN PERFORM 'secret'; END $$",
                "SELECT 'secret",
                "SELECT 'a'' secret",
                "SELECT 'dogs' secret secret 'food'",
                "SELECT $$ /*action='secret'*/",
                "SELECT 1 WHERE 'a' = \"secret\"",
                "SELECT 1 WHERE 'a' = secret",
                "secret")) {
            client.query(sql);
        }
        client.execute("SET standard_conforming_strings = off");
        client.execute("BEGIN");
        client.execute("SELECT 'a\\' secret ' AS b");
        client.ask(
                Send.parse("", "SELECT length($1) /* note: secret */"),
                Send.bind("", "secret"),
                Send.execute(),
                Send.sync());

        Operator operator = new Operator(stage);
        assertThat(operator.row("QUERIES", "query", "(not valid SQL)")).containsEntry("errors", "7");
        assertThat(Stream.of("QUERIES", "TAGS", "APPLICATIONS", "HOLDERS", "PINS")
                        .map(operator::show)
                        .toList()
                        .toString())
                .contains("SELECT length(?)", "PASSWORD ?")
                .doesNotContain("secret", "987654321");
        assertThat(Http.get(proxy, "/metrics").body())
                .contains("headroom_proxy_query_connections{tenant=\"" + DATABASE + "\",query=\"")
                .doesNotContain("secret");
    }

    @Test
    void aNameIsShownOnlyOnceTheServerHasAcceptedIt() {
        stage.start(ADMIN, POOL_SIZE + 1);
        Operator operator = new Operator(stage);
        WireClient direct = stage.direct();
        direct.execute("CREATE TABLE guests (name text, room int)");
        WireClient blocked = stage.client();
        WireClient waiting = stage.client();
        blocked.execute("SELECT name FROM guests");
        direct.execute("BEGIN; LOCK guests");

        blocked.send(Send.query("SELECT name FROM guests WHERE name = secret@secret.example"));
        eventually(() -> assertThat(operator.show("HOLDERS"))
                .singleElement()
                .satisfies(row -> assertThat(row).containsEntry("query", "SELECT name FROM guests WHERE name = ?")));
        waiting.send(Send.query("SELECT room FROM guests WHERE name IN (\"my secret\")"));
        eventually(() -> assertThat(operator.row("WAITERS", "waits_for", "pool"))
                .containsEntry("query", "SELECT ? FROM guests WHERE name IN (?)"));
        operator.client.execute("CANCEL_CLIENTS database=" + DATABASE);
        assertThat(waiting.readUntilReady()).extracting(Reply::toString).contains("E 57014");
        assertThat(blocked.readUntilReady()).extracting(Reply::toString).contains("E 57014");
        direct.execute("COMMIT");
        waiting.execute("SELECT room FROM guests");

        assertThat(operator.show("QUERIES").toString())
                .contains("SELECT room FROM guests WHERE name IN (?)", "SELECT name FROM guests WHERE name = ?")
                .doesNotContain("secret");
    }

    @Test
    void norIsTextThatWasNotValidNamedAsTheCauseOfAPin() {
        stage.start(ADMIN, "proxy.pool_mode=session");
        stage.client().query("SELECT pg_advisory_lock(1), 'dogs' secret secret 'food'");

        Operator operator = new Operator(stage);
        eventually(() -> assertThat(operator.show("HOLDERS"))
                .singleElement()
                .satisfies(row -> assertThat(row).containsEntry("query", "(not valid SQL)")));
    }

    @Test
    void matchingClientsAreCancelledOrDisconnectedAndNoOthers() {
        stage.start(ADMIN, POOL_SIZE + 3);
        Operator operator = new Operator(stage);
        WireClient running = stage.client();
        WireClient waiting = stage.client();
        WireClient idle = stage.client();
        WireClient bystander = stage.holder();
        idle.execute("BEGIN");
        idle.execute("SELECT 1" + EXPORT);
        running.send(Send.query("SELECT pg_sleep(61)" + EXPORT));
        WireClient direct = stage.direct();
        eventually(() -> assertThat(direct.execute("SELECT query FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
                .contains("SELECT pg_sleep(61)" + EXPORT));
        waiting.send(Send.query("SELECT pg_sleep(61)" + EXPORT));
        eventually(() ->
                assertThat(operator.row("WAITERS", "waits_for", "pool")).containsEntry("query", "SELECT pg_sleep(?)"));

        List<Reply> replies = operator.client.exchange(Send.query("CANCEL_CLIENTS tag='action=export'"));
        assertThat(replies).extracting(Reply::toString).containsExactly("N 00000", "C CANCEL_CLIENTS 2", "Z I");
        assertThat(running.answer()).endsWith("E 57014", "Z I");
        assertThat(waiting.answer()).containsExactly("E 57014", "Z I");

        assertThat(operator.client.query("KILL_CLIENTS tag=action=export user=other"))
                .contains("C KILL_CLIENTS 0");
        assertThat(operator.client.query("kill_clients tag = 'action=export';")).contains("C KILL_CLIENTS 1");
        assertThat(idle.answer()).containsExactly("E FATAL 57P01", "$");
        assertThat(bystander.query("COMMIT")).containsExactly("C COMMIT", "Z I");
        assertThat(operator.error("KILL_CLIENTS")).contains("at least one of tag, query");
        assertThat(operator.client.query("KILL_CLIENTS database=" + DATABASE)).contains("C KILL_CLIENTS 3");
    }
}
