package dev.headroom.proxy.limits;

import static dev.headroom.proxy.rig.Send.bind;
import static dev.headroom.proxy.rig.Send.execute;
import static dev.headroom.proxy.rig.Send.int32;
import static dev.headroom.proxy.rig.Send.parse;
import static dev.headroom.proxy.rig.Send.sync;
import static dev.headroom.proxy.rig.Stage.POOL_SIZE;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.headroom.proxy.rig.Reply;
import dev.headroom.proxy.rig.Send;
import dev.headroom.proxy.rig.Stage;
import dev.headroom.proxy.rig.WireClient;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ClientMemoryTest {
    private static final String PADDING = "x".repeat(200_000);

    @RegisterExtension
    final Stage stage = new Stage("postgres");

    @BeforeEach
    void start() {
        stage.start(POOL_SIZE + 2, "proxy.max_client_memory=4MB");
    }

    private static List<Reply> prepare(WireClient client, int number) {
        return client.exchange(parse("s" + number, "SELECT " + number + " -- " + PADDING), sync());
    }

    private static void prepare(WireClient client, int from, int to) {
        IntStream.range(from, to)
                .forEach(number -> assertThat(prepare(client, number)).hasToString("[1, Z I]"));
    }

    private static void assertClosedFor(String limit, List<Reply> replies) {
        assertThat(replies).map(Reply::toString).endsWith("E FATAL 54000", "$");
        assertThat(replies.get(replies.size() - 2).field('M')).contains(limit);
    }

    @Test
    void theClientThatHoldsMostMakesWayAndNotTheOneThatAsks() {
        // A client that is half closed must not upset the count.
        assertClosedFor("proxy.max_client_memory", stage.client().exchange(new byte[] {'Q'}, int32(2 << 20)));
        WireClient hog = stage.client();
        WireClient modest = stage.client();
        prepare(hog, 0, 15);

        prepare(modest, 100, 108);

        assertClosedFor("proxy.max_client_memory", hog.readUntilReady());
        assertThat(modest.ask(bind("s100"), execute(), sync())).contains("D 100");
    }

    @Test
    void aTextThatManyClientsPrepareCountsOnce() {
        List<WireClient> clients =
                IntStream.range(0, 6).mapToObj(unused -> stage.client()).toList();

        clients.forEach(client -> prepare(client, 0, 8));

        assertThat(clients)
                .allMatch(client -> client.ask(bind("s7"), execute(), sync()).contains("D 7"));
    }

    @Test
    void whatIsClosedOrDeallocatedOrLeftCountsNoMore() {
        WireClient leaver = stage.client();
        prepare(leaver, 100, 108);
        leaver.close();
        WireClient client = stage.client();

        for (int first = 0; first < 36; first += 12) {
            prepare(client, first, first + 12);
            IntStream.range(first, first + 6).forEach(number -> client.ask(Send.close('S', "s" + number), sync()));
            client.execute("DEALLOCATE ALL");
        }
    }

    @Test
    void aDriverThatIsStillSendingGetsToReadWhy() {
        assertThatThrownBy(() -> Stage.value(stage.jdbc(), "SELECT 1 -- " + PADDING.repeat(60)))
                .hasMessageContaining("proxy.max_client_memory");
    }

    @Test
    void aClientKeepsAThousandSettingsAndNoMore() {
        WireClient client = stage.client();
        client.execute(IntStream.range(0, 1000)
                .mapToObj(n -> "SET app.s" + n + " = " + n)
                .collect(joining(";")));
        stage.client().execute("SELECT 1");
        assertThat(client.value("SHOW app.s999")).isEqualTo("999");

        client.execute("SET app.one_more = 1");

        assertClosedFor("1000 settings", client.readUntilReady());
    }

    @Test
    void resetsPastThoseThatAreListedStillHold() {
        WireClient client = stage.own(WireClient.connect(stage.port(), "postgres", Map.of("work_mem", "77kB")));
        client.execute("SET work_mem = '88kB'; SET lock_timeout = '9s'");

        client.execute(
                IntStream.range(0, 1001).mapToObj(n -> "RESET app.r" + n + ";").collect(joining())
                        + "RESET work_mem; RESET lock_timeout");

        stage.client().execute("SELECT 1");
        assertThat(client.execute("SHOW work_mem; SHOW lock_timeout")).containsExactly("77kB", "0");
    }
}
