package dev.headroom.proxy.service;

import static dev.headroom.proxy.rig.Send.bind;
import static dev.headroom.proxy.rig.Send.describe;
import static dev.headroom.proxy.rig.Send.execute;
import static dev.headroom.proxy.rig.Send.int32;
import static dev.headroom.proxy.rig.Send.join;
import static dev.headroom.proxy.rig.Send.message;
import static dev.headroom.proxy.rig.Send.parse;
import static dev.headroom.proxy.rig.Send.query;
import static dev.headroom.proxy.rig.Send.string;
import static dev.headroom.proxy.rig.Send.sync;
import static dev.headroom.proxy.rig.Stage.POOL_SIZE;
import static dev.headroom.proxy.rig.WireClient.PROTOCOL_3_0;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.core.admission.PoolStats;
import dev.headroom.proxy.rig.Postgres;
import dev.headroom.proxy.rig.Reply;
import dev.headroom.proxy.rig.Send;
import dev.headroom.proxy.rig.Stage;
import dev.headroom.proxy.rig.WireClient;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Bad input from one client, beside a neighbour with whom it shares the only backend. */
class NonsenseTest {
    private static final String DATABASE = Postgres.createDatabase("CREATE TABLE t (n int)");
    private static final String VIOLATION = "E FATAL 08P01";

    /** What a client has done before it sends nonsense. */
    private static final List<List<String>> SITUATIONS = List.of(
            List.of(),
            List.of("BEGIN"),
            List.of("BEGIN", "INSERT INTO t VALUES (1)"),
            List.of("SET work_mem = '99kB'", "CREATE TEMP TABLE t AS SELECT 1"));

    @RegisterExtension
    final Stage stage = new Stage(DATABASE);

    private WireClient neighbour;

    @BeforeEach
    void start() {
        stage.start(POOL_SIZE + 1, "proxy.max_statement_size=64kB");
        neighbour = stage.client();
        neighbour.execute("SET work_mem = '77kB'");
        neighbour.ask(parse("look", "SELECT current_setting('work_mem'), count(*) FROM t"), sync());
    }

    static Stream<Named<byte[]>> malformedStartups() {
        return Stream.of(
                Named.of("HTTP", "GET / HTTP/1.1\r\n\r\n".getBytes(UTF_8)),
                Named.of("a negative length", int32(-1)),
                Named.of("too short", int32(7)),
                Named.of("too long", int32(10_005)),
                Named.of("no terminator", join(int32(15), int32(PROTOCOL_3_0), string("user"), string("x"))),
                Named.of("a name without a value", join(int32(13), int32(PROTOCOL_3_0), string("user"))),
                Named.of("a query", query("SELECT 1")));
    }

    @ParameterizedTest
    @MethodSource("malformedStartups")
    void aMalformedStartupIsAProtocolError(byte[] nonsense) {
        assertThat(stage.socket().ask(nonsense)).containsExactly(VIOLATION, "$");
        assertTheNeighbourNoticesNothing();
    }

    @Test
    void anythingButAWellFormedPasswordMessageIsAProtocolError() {
        stage.reload("proxy.auth_type=scram-sha-256", "users.postgres.password=secret");

        for (byte[] nonsense : List.of(
                query("SELECT 1"),
                message('p'),
                message('p', string("PLAIN"), int32(0)),
                join(new byte[] {'p'}, int32(1 << 20)))) {
            assertThat(stage.socket().ask(Send.startup(PROTOCOL_3_0, Map.of("user", "postgres")), nonsense))
                    .containsExactly("R", VIOLATION, "$");
        }
        assertTheNeighbourNoticesNothing();
    }

    static Stream<Named<byte[]>> malformedMessages() {
        return Stream.of(
                Named.of("an unknown type", message('?')),
                Named.of("a password", message('p', string("late"))),
                Named.of("a length under four", join(new byte[] {'Q'}, int32(3))),
                Named.of("a negative length", join(new byte[] {'B'}, int32(-5))),
                Named.of("a length over 1 GB", join(new byte[] {'d'}, int32(Integer.MAX_VALUE - 1))),
                Named.of("an empty Query", message('Q')),
                Named.of("a Query without its zero", message('Q', "SELECT 1".getBytes(UTF_8))),
                Named.of("a Parse without text", message('P', string("name"))),
                Named.of("a Bind without names", message('B')),
                Named.of("a Describe of neither kind", describe('X', "")),
                Named.of("an empty Close", message('C')),
                Named.of("a Sync with a body", message('S', new byte[1])));
    }

    @ParameterizedTest
    @MethodSource("malformedMessages")
    void aMalformedMessageIsAProtocolErrorWhateverTheClientHolds(byte[] nonsense) {
        for (List<String> situation : SITUATIONS) {
            WireClient client = stage.client();
            situation.forEach(client::execute);

            assertThat(client.ask(nonsense, sync())).as("after %s", situation).containsExactly(VIOLATION, "$");
            assertTheNeighbourNoticesNothing();
        }
    }

    @Test
    void randomBytesEndTheClientThatSendsThem() {
        Random random = new Random(1);
        for (int round = 0; round < 45; round++) {
            byte[] nonsense = new byte[5 + random.nextInt(300)];
            random.nextBytes(nonsense);
            boolean loggedIn = round % 3 != 0;
            WireClient client = loggedIn ? stage.client() : stage.socket();
            if (loggedIn) {
                SITUATIONS.get(random.nextInt(SITUATIONS.size())).forEach(client::execute);
                nonsense[1] |= (byte) 0x40;
            }

            assertThat(client.ask(nonsense)).as("round %d", round).containsExactly(VIOLATION, "$");
            assertTheNeighbourNoticesNothing();
        }
    }

    @Test
    void damagedRequestsCauseNoInternalErrorAndNoHang() {
        Random random = new Random(2);
        for (int round = 0; round < 100; round++) {
            List<byte[]> request = new ArrayList<>(List.of(
                    parse("s", "SELECT set_config($1, $2, false)", 25),
                    describe('S', "s"),
                    Send.bindPortal("p", "s", "work_mem", "88kB"),
                    describe('P', "p"),
                    execute("p", 1),
                    Send.close('S', "s"),
                    sync(),
                    message('F', int32(957), new byte[] {0, 0, 0, 1}, int32(2), "-1".getBytes(UTF_8), new byte[2]),
                    query("SELECT 1")));
            int victim = random.nextInt(request.size());
            request.set(victim, damage(request.get(victim), random));
            WireClient client = stage.client();
            SITUATIONS.get(random.nextInt(SITUATIONS.size())).forEach(client::execute);

            client.send(join(request.toArray(byte[][]::new)), sync(), query("ROLLBACK"), message('X'));

            for (Reply reply = client.read(); !reply.equals(Reply.CLOSED); reply = client.read()) {
                assertThat(reply.toString()).as("round %d", round).isNotIn("?", "E FATAL XX000");
            }
            assertTheNeighbourNoticesNothing();
        }
    }

    @Test
    void aStatementOverTheLimitIsRefusedByItsHeaderAlone() {
        assertThat(neighbour.value("SELECT length('" + "x".repeat(65_000) + "')"))
                .isEqualTo("65000");

        for (byte type : new byte[] {'Q', 'P'}) {
            List<Reply> replies = stage.holder().exchange(new byte[] {type}, int32(65 * 1024));

            assertThat(replies).hasToString("[E FATAL 54000, $]");
            assertThat(replies.get(0).field('M')).contains("proxy.max_statement_size");
            assertTheNeighbourNoticesNothing();
        }
    }

    @Test
    void aClientThatLeavesInTheMiddleOfAMessageOrACopyLeavesNoTrace() {
        byte[] large = join(parse("", "INSERT INTO t VALUES (length($1))"), bind("", "x".repeat(200_000)));
        WireClient binder = stage.client();
        binder.send(Arrays.copyOf(large, 100_000));
        stage.awaitPool(PoolStats::leased, 1);
        binder.close();
        assertTheNeighbourNoticesNothing();

        WireClient copier = stage.client();
        copier.send(query("COPY t FROM STDIN"));
        assertThat(copier.read()).hasToString("G");
        copier.send(message('d', "1\n".getBytes(UTF_8)));
        copier.close();
        assertTheNeighbourNoticesNothing();
    }

    /** Keeps the framing intact, so that the damage gets past it. */
    private static byte[] damage(byte[] message, Random random) {
        byte[] body = Arrays.copyOfRange(message, 5, message.length);
        if (body.length == 0 || random.nextBoolean()) {
            body = Arrays.copyOf(body, random.nextInt(body.length + 4));
        } else {
            body[random.nextInt(body.length)] = (byte) (random.nextBoolean() ? 0 : random.nextInt(256));
        }
        return message(random.nextInt(8) == 0 ? "QPBDECFdcf".charAt(random.nextInt(10)) : (char) message[0], body);
    }

    private void assertTheNeighbourNoticesNothing() {
        assertThat(neighbour.ask(bind("look"), execute(), sync()))
                .containsExactly("2", "D 77kB,0", "C SELECT 1", "Z I");
    }
}
