package dev.headroom.proxy.plans;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.proxy.config.Tuning;
import dev.headroom.proxy.rig.Postgres;
import dev.headroom.proxy.rig.Reply;
import dev.headroom.proxy.rig.Send;
import dev.headroom.proxy.rig.Stage;
import dev.headroom.proxy.rig.WireClient;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Two copies of a database, with the same OIDs. One is reached directly and one through the proxy, and their replies have to be the
 * same byte for byte, with every field of every error.
 */
final class Twins {
    private static final Tuning AT_ONCE = new Tuning(false, true);

    final String original;
    final String copy;
    WireClient direct;
    WireClient proxied;
    private Stage stage;
    private WireClient console;

    Twins(String... schema) {
        original = Postgres.createDatabase(schema);
        copy = original + "_copy";
        try (WireClient admin = Postgres.connect("postgres")) {
            admin.execute("CREATE DATABASE " + copy + " TEMPLATE " + original);
        }
    }

    /** The stage's database is the copy. Plans are shared, and reads batched, as soon as that is safe. */
    void start(Stage on, String... settings) {
        start(on, AT_ONCE, settings);
    }

    void start(Stage on, Tuning tuning, String... settings) {
        stage = on;
        stage.start(
                tuning,
                Stream.concat(Stream.of("proxy.admin_users=postgres", Stage.POOL_SIZE + 1), Stream.of(settings))
                        .toArray(String[]::new));
        direct = stage.own(Postgres.connect(original));
        proxied = stage.client();
        console = stage.own(WireClient.connect(stage.port(), "pgbouncer", Map.of("user", "postgres")));
    }

    List<Reply> same(String sql) {
        return same(Send.query(sql));
    }

    List<Reply> same(byte[]... request) {
        List<Reply> expected = direct.exchange(request);
        assertThat(describe(proxied.exchange(request)))
                .as(new String(Send.join(request), ISO_8859_1).replaceAll("[\\x00-\\x1f]", "·"))
                .isEqualTo(describe(expected));
        return expected;
    }

    private static List<String> describe(List<Reply> replies) {
        return replies.stream()
                .map(reply -> reply.type() + withoutTableOids(reply).replace('\0', '·'))
                .toList();
    }

    /** Those of tables that were made after the copy differ. */
    private static String withoutTableOids(Reply reply) {
        return reply.type() == 'T'
                ? reply.body().substring(2).replaceAll("(?s)([^\\x00]*\\x00).{4}(.{14})", "$1$2")
                : reply.body();
    }

    /** On other connections, and not through the proxy. */
    void migrate(String sql) {
        for (String database : List.of(original, copy)) {
            try (WireClient other = Postgres.connect(database)) {
                other.execute(sql);
            }
        }
    }

    /** Repeats a request until it runs by a shared plan. */
    void share(byte[]... request) {
        Stage.eventually(() -> assertThat(isShared(request)).isTrue());
    }

    boolean isShared(byte[]... request) {
        long before = sharedRuns();
        same(request);
        return sharedRuns() > before;
    }

    long sharedRuns() {
        List<Reply> table = console.exchange(Send.query("SHOW BATCHING"));
        return table.stream()
                .filter(row -> row.type() == 'D' && row.values().contains(copy))
                .mapToLong(row -> Long.parseLong(row.values().get(columnOf(table.get(0), "total_shared_plan_runs"))))
                .sum();
    }

    private static int columnOf(Reply description, String name) {
        String body = description.body();
        int column = 0;
        for (int at = Short.BYTES; !body.startsWith(name + "\0", at); at = body.indexOf(0, at) + 19) {
            column++;
        }
        return column;
    }
}
