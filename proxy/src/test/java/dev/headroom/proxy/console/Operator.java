package dev.headroom.proxy.console;

import static dev.headroom.proxy.rig.Stage.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.proxy.rig.Reply;
import dev.headroom.proxy.rig.Send;
import dev.headroom.proxy.rig.Stage;
import dev.headroom.proxy.rig.WireClient;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A client of the console that reads its tables. */
final class Operator {
    /** Lets the rig's usual user in. */
    static final String ADMIN = "proxy.admin_users=postgres";

    final WireClient client;

    Operator(Stage stage) {
        this(stage, "postgres");
    }

    Operator(Stage stage, String user) {
        client = stage.own(WireClient.connect(stage.port(), "pgbouncer", Map.of("user", user)));
    }

    /** Runs a command that must succeed. */
    void run(String command) {
        assertThat(client.query(command))
                .as(command)
                .noneMatch(reply -> reply.startsWith("E"))
                .endsWith("Z I");
    }

    /** Runs a command that must fail, and returns the message. */
    String error(String command) {
        List<Reply> replies = client.exchange(Send.query(command));
        assertThat(replies).extracting(Reply::type).as(command).containsExactly('E', 'Z');
        return replies.get(0).field('M');
    }

    /** Each column's type's OID, by name, in order. */
    Map<String, Integer> columns(String table) {
        return columns(client.exchange(Send.query("SHOW " + table)).get(0));
    }

    List<Map<String, String>> show(String table) {
        List<Reply> replies = client.exchange(Send.query("SHOW " + table));
        List<String> names = List.copyOf(columns(replies.get(0)).keySet());
        List<Map<String, String>> rows = new ArrayList<>();
        for (Reply reply : replies.subList(1, replies.size() - 2)) {
            Map<String, String> row = new LinkedHashMap<>();
            reply.values().forEach(value -> row.put(names.get(row.size()), value));
            rows.add(row);
        }
        return rows;
    }

    List<Map<String, String>> show(String table, String column, String value) {
        return show(table).stream().filter(row -> value.equals(row.get(column))).toList();
    }

    /** The only row with this value. */
    Map<String, String> row(String table, String column, String value) {
        List<Map<String, String>> rows = show(table, column, value);
        assertThat(rows).as("SHOW %s with %s = %s", table, column, value).hasSize(1);
        return rows.get(0);
    }

    long number(String table, String database, String column) {
        return Long.parseLong(row(table, "database", database).get(column));
    }

    /** Waits until a column of a database's pool has a value. */
    void awaitPool(String database, String column, long expected) {
        eventually(
                () -> assertThat(number("POOLS", database, column)).as(column).isEqualTo(expected));
    }

    private static Map<String, Integer> columns(Reply description) {
        assertThat(description.type()).as(description.body()).isEqualTo('T');
        String body = description.body();
        ByteBuffer bytes = ByteBuffer.wrap(body.getBytes(StandardCharsets.ISO_8859_1));
        Map<String, Integer> columns = new LinkedHashMap<>();
        for (int at = Short.BYTES; at < body.length(); ) {
            int end = body.indexOf(0, at);
            columns.put(body.substring(at, end), bytes.getInt(end + 7));
            at = end + 19;
        }
        return columns;
    }
}
