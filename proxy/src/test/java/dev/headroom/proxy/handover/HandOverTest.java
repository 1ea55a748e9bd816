package dev.headroom.proxy.handover;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.headroom.proxy.Proxy;
import dev.headroom.proxy.config.Transport;
import dev.headroom.proxy.io.LocalSockets;
import dev.headroom.proxy.io.Loops;
import dev.headroom.proxy.rig.Http;
import dev.headroom.proxy.rig.Pki;
import dev.headroom.proxy.rig.Postgres;
import dev.headroom.proxy.rig.Proxies;
import dev.headroom.proxy.rig.Reply;
import dev.headroom.proxy.rig.Send;
import dev.headroom.proxy.rig.Stage;
import dev.headroom.proxy.rig.WireClient;
import dev.headroom.wire.StartupPacket;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Clients go on as if nothing had happened, while the proxy that serves them is replaced. */
@EnabledOnOs(OS.LINUX)
class HandOverTest {
    private static final String DATABASE = Postgres.createDatabase(
            "CREATE TABLE counted (client int, n int, PRIMARY KEY (client, n))",
            "CREATE TABLE shaped (a int)",
            "INSERT INTO shaped VALUES (1)");

    @RegisterExtension
    final Stage stage = new Stage(DATABASE);

    private final Generations proxies = stage.own(new Generations(DATABASE));

    @TempDir
    Path directory;

    private WireClient client() {
        return client(Map.of());
    }

    private WireClient client(Map<String, String> startup) {
        return stage.own(WireClient.connect(proxies.port(), DATABASE, startup));
    }

    private WireClient console() {
        return stage.own(WireClient.connect(proxies.port(), "pgbouncer"));
    }

    private Proxy startWithTls(String... more) throws IOException {
        Pki.write(directory, "proxy", Pki.LOOPBACK);
        return proxies.next(Stream.concat(
                        Stream.of(more),
                        Stream.of(
                                "proxy.client_tls_sslmode=allow",
                                "proxy.client_tls_cert_file=" + directory.resolve("proxy.crt"),
                                "proxy.client_tls_key_file=" + directory.resolve("proxy.key")))
                .toArray(String[]::new));
    }

    private WireClient tlsClient() throws Exception {
        WireClient client = stage.own(new WireClient(proxies.port()));
        client.send(Send.int32(8), Send.int32(StartupPacket.SSL_REQUEST));
        assertThat(client.readByte()).isEqualTo('S');
        client.startTls(Pki.context(Pki.AUTHORITY, null), choices -> {});
        assertThat(client.logIn(WireClient.PROTOCOL_3_0, DATABASE, Map.of()))
                .last()
                .hasToString("Z I");
        return client;
    }

    private void assertCancels(WireClient client) {
        String sql = "SELECT pg_sleep(60), " + System.nanoTime();
        client.send(Send.query(sql));
        WireClient direct = stage.direct();
        Stage.eventually(
                () -> assertThat(direct.execute("SELECT query FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
                        .contains(sql));
        client.cancel();
        assertThat(client.answer()).contains("E 57014");
    }

    @Test
    void aSessionIsWhatItWouldBeOnADirectConnection() throws Exception {
        Proxy old = proxies.next();
        Map<String, String> startup =
                Map.of("application_name", "shop", "options", "-c work_mem=5MB -c app.origin=startup");
        WireClient moving = client(startup);
        WireClient direct = stage.own(WireClient.connect(Postgres.port(), DATABASE, startup));
        for (WireClient client : List.of(moving, direct)) {
            client.execute("SET standard_conforming_strings = off; SET escape_string_warning = off");
            client.ask(Send.parse("escaped", "SELECT 'a\\\\b\\'; SET ', '1/2/2003'::date"), Send.sync());
            client.execute("RESET standard_conforming_strings; SET datestyle = 'German, DMY'; SET work_mem = '7MB'");
            client.execute("SET app.user_id = 'ännie'; SET app.gone = 'x'; RESET app.gone; SET ROLE pg_read_all_data");
            client.execute("PREPARE twice (int) AS SELECT $1 * 2");
            client.ask(Send.parse("all", "SELECT * FROM shaped"), Send.describe('S', "all"), Send.sync());
            client.ask(Send.parse("", "SELECT $1::int + 1"), Send.sync());
        }
        byte[] split = Send.join(Send.bind("", "41"), Send.execute(), Send.sync());
        moving.send(Arrays.copyOf(split, 7));

        proxies.next();
        Generations.awaitEnd(old);

        assertThat(moving.ask(Arrays.copyOfRange(split, 7, split.length)))
                .isEqualTo(direct.ask(split))
                .contains("D 42");
        stage.direct().execute("ALTER TABLE shaped ADD b int");
        for (String name : List.of("escaped", "all")) {
            byte[] run = Send.join(Send.bind(name), Send.execute(), Send.sync());
            assertThat(moving.ask(run)).isEqualTo(direct.ask(run));
        }
        String look =
                "SELECT current_user, current_setting('work_mem'), current_setting('app.origin'), current_setting('app.user_id'),"
                        + " current_setting('app.gone'), current_setting('application_name'), '2003-02-01'::date";
        for (String sql : List.of(
                look, "EXECUTE twice (4)", "SELECT name FROM pg_prepared_statements ORDER BY 1", "RESET ALL", look)) {
            assertThat(moving.query(sql))
                    .as(sql)
                    .isEqualTo(direct.query(sql))
                    .noneMatch(reply -> reply.startsWith("E"));
            assertThat(moving.parameters()).isEqualTo(direct.parameters());
        }
        assertThat(client().execute("SELECT current_setting('app.user_id', true)"))
                .containsOnlyNulls();
        assertCancels(moving);
    }

    @Test
    void transactionsAndPinsFinishWhereTheyAreThroughTwoUpgrades() throws Exception {
        Proxy first = proxies.next();
        WireClient begun = client();
        begun.execute("BEGIN");
        WireClient writing = client();
        writing.execute("BEGIN; INSERT INTO counted VALUES (-1, 1)");
        WireClient pinned = client();
        String pid = pinned.value("SELECT pg_backend_pid(), pg_advisory_lock(25)");

        Proxy second = proxies.next();
        proxies.next();
        Generations.awaitEnd(second);

        assertThat(begun.query("SAVEPOINT s")).containsExactly("C SAVEPOINT", "Z T");
        assertThat(writing.query("COMMIT")).containsExactly("C COMMIT", "Z I");
        begun.execute("COMMIT");
        assertCancels(pinned);
        assertThat(first.ended()).isNotDone();
        assertThat(pinned.query("SELECT pg_backend_pid(), pg_advisory_unlock(25)"))
                .contains("D " + pid + ",t");
        pinned.execute("DISCARD ALL");
        Generations.awaitEnd(first);
        assertThat(List.of(begun, writing, pinned))
                .allSatisfy(client -> assertThat(client.value("SELECT n FROM counted WHERE client = -1"))
                        .isEqualTo("1"));
    }

    @Test
    void noWriteOrNotificationIsLostOrDoubled() throws Exception {
        Proxy first = startWithTls();
        List<WireClient> listeners = List.of(client(), client(), tlsClient());
        listeners.forEach(listener -> listener.execute("LISTEN news"));
        AtomicBoolean running = new AtomicBoolean(true);
        List<Future<Integer>> writers = new ArrayList<>();
        for (WireClient writer : List.of(client(), tlsClient())) {
            String id = String.valueOf(writers.size());
            writer.ask(
                    Send.parse(
                            "add",
                            "INSERT INTO counted VALUES ($1, $2) RETURNING pg_notify('news', client || ' ' || n)"),
                    Send.sync());
            writers.add(stage.inBackground(() -> {
                int count = 0;
                while (running.get()) {
                    assertThat(writer.ask(Send.bind("add", id, String.valueOf(count++)), Send.execute(), Send.sync()))
                            .contains("C INSERT 0 1");
                }
                return count;
            }));
        }

        Proxy second = proxies.next();
        Stage.eventually(
                () -> assertThat(first.pools().values()).allMatch(pool -> pool.leased() == 0 && pool.idle() == 0));
        proxies.next();
        Generations.awaitEnd(second);
        running.set(false);

        int[] written = {writers.get(0).get(), writers.get(1).get()};
        for (WireClient listener : listeners) {
            int[] heard = new int[2];
            while (!Arrays.equals(heard, written)) {
                String next = listener.read().toString();
                int id = next.startsWith("A news 0") ? 0 : 1;
                assertThat(next).isEqualTo("A news " + id + " " + heard[id]++);
            }
            assertThat(listener.query("NOTIFY own")).containsExactly("C NOTIFY", "Z I");
        }
    }

    @Test
    void aTlsClientIsRelayedUntilItLeaves() throws Exception {
        Proxy first = startWithTls();
        WireClient client = tlsClient();
        client.execute("SET work_mem = '9MB'");

        proxies.next("proxy.admin_users=postgres");
        WireClient console = console();
        Stage.eventually(() -> assertThat(console.query("SHOW CLIENTS"))
                .anyMatch(row -> row.matches(".*" + DATABASE + ".*127.0.0.1.*TLSv1.*")));

        assertThat(client.value("SHOW work_mem")).isEqualTo("9MB");
        String large = "x".repeat(3 << 20);
        assertThat(client.value("SELECT '" + large + "'")).isEqualTo(large);
        assertCancels(client);
        assertThat(first.ended()).isNotDone();
        client.send(Send.query("INSERT INTO counted VALUES (-2, 1)"), Send.message('X'));
        client.close();
        Generations.awaitEnd(first);
        WireClient direct = stage.direct();
        Stage.eventually(() -> assertThat(direct.execute("SELECT n FROM counted WHERE client = -2"))
                .containsExactly("1"));
    }

    @Test
    void atTheDeadlineWhoeverIsLeftIsClosedBetweenTransactions() throws Exception {
        Proxy old = startWithTls();
        WireClient idle = tlsClient();
        WireClient busy = tlsClient();
        busy.execute("BEGIN; SELECT 1");
        WireClient pinned = client();
        pinned.execute("CREATE TEMP TABLE own ()");

        proxies.next("proxy.handover_timeout=500ms");

        assertThat(idle.answer()).containsExactly("E FATAL 57P01", "$");
        assertThat(pinned.answer()).containsExactly("E FATAL 57P01", "$");
        assertThat(busy.query("COMMIT")).containsExactly("C COMMIT", "Z I");
        assertThat(busy.answer()).containsExactly("E FATAL 57P01", "$");
        Generations.awaitEnd(old);
    }

    @Test
    void theNewConfigurationDecidesAsAfterAReload() throws Exception {
        Proxy old = proxies.next("proxy.connect_query=SET work_mem = '3MB'");
        WireClient staying = client();
        assertThat(staying.value("SHOW work_mem")).isEqualTo("3MB");

        proxies.next("proxy.connect_query=SET work_mem = '6MB'");
        Generations.awaitEnd(old);

        assertThat(staying.value("SHOW work_mem")).isEqualTo("6MB");
    }

    @Test
    void aPauseGoesOnWithItsWaitingRequestsAndSoDoesAThrottle() throws Exception {
        Proxy old = proxies.next("proxy.admin_users=postgres");
        console().execute("THROTTLE exports tag='action=export' max_connections=0");
        WireClient client = client();
        old.pause();
        client.send(Send.query("SELECT 7"));

        Proxy next = proxies.next();
        Generations.awaitEnd(old);

        assertThat(client.read(Duration.ofMillis(50))).isEqualTo(Reply.SILENCE);
        assertThat(next.resume()).isTrue();
        assertThat(client.answer()).contains("D 7");
        assertThat(client.query("SELECT 1 /*action='export'*/")).contains("E 53300");
    }

    @Test
    void aResumeOfAllEndsAKillOfAllFromBeforeTheUpgrade() throws Exception {
        Proxy old = proxies.next("proxy.admin_users=postgres");
        client().execute("SELECT 1");
        console().execute("KILL");

        proxies.next();
        Generations.awaitEnd(old);

        console().execute("RESUME");
        assertThat(client().value("SELECT 1")).isEqualTo("1");
    }

    @Test
    void whatAnOperatorDoesWhileTheNewProcessWarmsUpCarriesOver() throws Exception {
        Proxy old = proxies.next(
                "proxy.admin_users=postgres", "throttles.listed.tag=action=list", "throttles.listed.max_connections=0");
        WireClient console = console();
        WireClient client = client();
        console.execute("PAUSE");
        Proxy next = proxies.prepare();

        console.execute("RESUME");
        console.execute("UNTHROTTLE listed");
        console.execute("THROTTLE exports tag='action=export' max_connections=0");
        console.execute("DISABLE " + DATABASE);
        proxies.takeOver(next);

        assertThat(console.answer()).containsExactly("E FATAL 57P01", "$");
        Generations.awaitEnd(old);
        assertThat(client.value("SELECT 1 /*action='list'*/")).isEqualTo("1");
        assertThat(client.query("SELECT 1 /*action='export'*/")).contains("E 53300");
        assertThat(stage.own(new WireClient(proxies.port())).logIn(WireClient.PROTOCOL_3_0, DATABASE, Map.of()))
                .map(Reply::toString)
                .contains("E FATAL 57P03");
    }

    @Test
    void requestsThatWaitAtAThrottleOrAtTheRunningLimitMoveAndRunOnce() throws Exception {
        Proxy old = proxies.next(
                "proxy.admin_users=postgres",
                "tenancy.databases.max_connections=4",
                "tenancy.default_tenant.max_connections=4");
        WireClient console = console();
        console.execute("THROTTLE exports tag='action=export' max_connections=1");
        List<WireClient> pinned = List.of(client(), client(), client());
        pinned.forEach(client -> client.execute("SELECT pg_advisory_lock_shared(26)"));
        pinned.get(0).execute("BEGIN; SELECT 1 /*action='export'*/");
        WireClient throttled = client();
        WireClient limited = client();
        throttled.send(Send.query("INSERT INTO counted VALUES (-3, 1) /*action='export'*/"));
        limited.send(Send.query("INSERT INTO counted SELECT -3, 2 FROM pg_advisory_lock_shared(26)"));
        Stage.eventually(() -> assertThat(console.execute("SHOW WAITERS")).hasSize(2));
        assertThat(old.pools().get(DATABASE).leased()).isEqualTo(3);

        proxies.next();

        assertThat(List.of(throttled.answer(), limited.answer())).containsOnly(List.of("C INSERT 0 1", "Z I"));
        pinned.forEach(WireClient::close);
        Generations.awaitEnd(old);
        assertThat(throttled.execute("SELECT n FROM counted WHERE client = -3 ORDER BY n"))
                .containsExactly("1", "2");
    }

    @Test
    void aDeferredTransactionEndsWhereItBegan() throws Exception {
        Proxy old = proxies.next("proxy.defer_transactions=true");
        WireClient reading = client();
        WireClient failed = client();
        for (WireClient client : List.of(reading, failed)) {
            client.execute("SET work_mem = '5MB'");
            // A backend's first use of a table leaves a doubt, and that transaction keeps it.
            Stage.eventually(() -> {
                List.of("ROLLBACK", "BEGIN READ ONLY", "SELECT a FROM shaped").forEach(client::execute);
                Thread.sleep(20);
                assertThat(old.pools().get(DATABASE).leased()).isZero();
            });
        }
        assertThat(failed.query("SELECT 1 / (a - 1) FROM shaped")).contains("E 22012", "Z E");
        WireClient last = client();

        proxies.next("proxy.defer_transactions=false", "proxy.admin_users=postgres");
        WireClient console = console();
        Stage.eventually(() -> assertThat(console.query("SHOW CLIENTS")).anyMatch(row -> row.contains(DATABASE)));

        assertThat(reading.query("SELECT a FROM shaped")).contains("D 1", "Z T");
        assertThat(reading.query("INSERT INTO counted VALUES (-4, 1)")).containsExactly("E 25006", "Z E");
        assertThat(failed.query("SELECT 1")).containsExactly("E 25P02", "Z E");
        assertThat(old.ended()).isNotDone();
        List.of(reading, failed)
                .forEach(client -> assertThat(client.query("COMMIT")).containsExactly("C ROLLBACK", "Z I"));
        Generations.awaitEnd(old);
        assertThat(List.of(reading.value("SHOW work_mem"), failed.value("SHOW work_mem"), last.value("SELECT 1")))
                .containsExactly("5MB", "5MB", "1");
    }

    @Test
    void onceTheNewProcessHasTakenOverTheOldOneAcceptsNobody() throws Exception {
        proxies.next();
        client().execute("BEGIN");

        proxies.next("proxy.admin_users=postgres");

        // Only the new one lets this user into its console.
        for (int i = 0; i < 20; i++) {
            assertThat(console().query("SHOW VERSION")).contains("Z I");
        }
    }

    @Test
    void aClientForWhichThereIsNoRoomStays() throws Exception {
        Proxy old = proxies.next();
        List<WireClient> both = List.of(client(), client());

        Proxy next = proxies.next("proxy.max_clients=1");
        Stage.eventually(() -> assertThat(new WireClient(proxies.port())).satisfies(extra -> {
            try (extra) {
                assertThat(extra.logIn(WireClient.PROTOCOL_3_0, DATABASE, Map.of()))
                        .first()
                        .hasToString("E FATAL 53300");
            }
        }));

        assertThat(both)
                .allSatisfy(client -> assertThat(client.value("SELECT 1")).isEqualTo("1"));
        assertThat(old.ended()).isNotDone();
        next.reload(Proxies.config(DATABASE));
        Generations.awaitEnd(old);
        assertThat(both)
                .allSatisfy(client -> assertThat(client.value("SELECT 1")).isEqualTo("1"));
    }

    @Test
    void aStartThatIsGivenUpLeavesTheOldOneAsItWasAndASecondOneIsRefusedMeanwhile() throws Exception {
        Proxy old = proxies.next("proxy.unix_socket_dir=" + directory, "http.listen=0");
        WireClient client = client();
        Proxy failing = proxies.prepare();
        assertThatThrownBy(proxies::prepare).hasMessageContaining("taking over already");

        failing.close();

        assertThat(List.of(client.value("SELECT 1"), client().value("SELECT 2")))
                .containsExactly("1", "2");
        AtomicReference<Proxy> next = new AtomicReference<>();
        Awaitility.await().pollInSameThread().ignoreExceptions().until(() -> next.compareAndSet(null, proxies.next()));
        Generations.awaitEnd(old);
        assertThat(next.get().httpAddress()).isEqualTo(old.httpAddress());
        assertThat(Http.get(old, "/readyz").status()).isEqualTo(200);
        Path socket = directory.resolve(".s.PGSQL." + proxies.port());
        SocketChannel.open(UnixDomainSocketAddress.of(socket)).close();
        next.get().close();
        assertThat(socket).doesNotExist();
    }

    @Test
    void anotherVersionIsRefusedInWordsThatEveryVersionReads() throws Exception {
        proxies.next();
        try (Loops loops = new Loops(Transport.EPOLL, 1)) {
            LocalSockets sockets = new LocalSockets(loops);
            sockets.listen(Generations.newName(), (link, descriptor) -> {});
            CompletableFuture<Message> answer = new CompletableFuture<>();
            loops.get(0)
                    .execute(() -> assertThatCode(
                                    () -> new Conversation(sockets.connect(loops.get(0), proxies.name(), -1))
                                            .on(answer::complete, () -> {})
                                            .send(new Message.Hello(999, "next")))
                            .doesNotThrowAnyException());

            assertThat(answer.get(20, TimeUnit.SECONDS))
                    .isEqualTo(new Message.Refused(
                            "the running process has version " + Message.VERSION
                                    + " of the hand-over, and the new one version 999",
                            false));
        }
        ByteBuf bytes = Unpooled.wrappedBuffer(new byte[64]).clear();
        Messages.write(bytes, new Message.Hello(2, "n"));
        Messages.write(bytes, new Message.Refused("r", true));
        assertThat(ByteBufUtil.hexDump(bytes))
                .isEqualTo("48000000110000000000000002000000016e" + "520000000a000000017201");
        assertThat(client().value("SELECT 1")).isEqualTo("1");
    }
}
