package dev.headroom.proxy.login;

import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.proxy.rig.Reply;
import dev.headroom.proxy.rig.WireClient;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConsoleRuleTest extends Site {
    @ParameterizedTest
    @CsvSource({"pgbouncer, true", "headroom, true", "pgbouncer, database", "headroom, false"})
    void theConsolesHbaLineHoldsHoweverAClientAsksForIt(String name, String replication) throws Exception {
        hba("host pgbouncer all all reject\nhost replication all all trust\nhost all all all trust", "");
        start("admin_users=postgres");

        List<Reply> replies = socket().logIn(WireClient.PROTOCOL_3_0, name, Map.of("replication", replication));

        assertThat(replies.get(0).field('M')).startsWith("login rejected");
    }
}
