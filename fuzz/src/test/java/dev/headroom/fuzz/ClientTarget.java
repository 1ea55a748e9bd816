package dev.headroom.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.embedded.EmbeddedServer;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/**
 * The input is a client's messages, to a proxy before a real server on which it has no privileges. The proxy foresees all
 * of it and comes to an end, and a neighbour on the same backend finds its own state and nothing else.
 */
final class ClientTarget implements Target {
    private static final String LOOK =
            "SELECT concat_ws(',', current_setting('work_mem'), current_setting('lock_timeout'),"
                    + " to_regclass('t'), (SELECT min(c) FROM pg_listening_channels() c), (SELECT min(name) FROM pg_cursors WHERE is_holdable),"
                    + " (SELECT min(locktype) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()))";

    private final EmbeddedServer server = EmbeddedServer.start(Map.of("autovacuum", "off", "fsync", "off"));
    private final WatchedProxy proxy =
            new WatchedProxy(server.port(), "tenancy.default_tenant.max_connections=1", "database.acquire_timeout=10s");
    private final Peer neighbour;

    ClientTarget() throws IOException {
        try (Peer admin = Peer.client(server.port(), "postgres", "postgres")) {
            admin.send(Peer.frame("QCREATE USER guest; ALTER USER guest SET statement_timeout = '2s'\0|X"));
            admin.readToEnd();
        }
        neighbour = logIn();
        neighbour.send(Peer.frame("QSET work_mem = '77kB'\0|Plook\0" + LOOK + "\0\0\0|S"));
        neighbour.readUntil("Z");
        neighbour.readUntil("Z");
    }

    private Peer logIn() throws IOException {
        Peer client = Peer.client(proxy.port(), "guest", "postgres");
        assertThat(client.readUntil("Z")).endsWith("ZI");
        return client;
    }

    @Override
    public List<String> seeds() {
        String run = "B\0\0\0\0\0\0\0\0|DP\0|E\0\0\0\0\0|";
        return List.of(
                "QBEGIN\0|QSET work_mem = '1MB'; SAVEPOINT a; RESET ALL\0|QSELECT 1/0\0|QROLLBACK TO a\0|QCOMMIT\0",
                "P\0BEGIN\0\0\0|" + run + "S|P\0SET lock_timeout = 5\0\0\0|" + run + "H|P\0END\0\0\0|" + run + "S",
                "Ps\0SELECT set_config($1, '9', false)\0\0\1\0\0\0\31|DSs\0|Bp\0s\0\0\0\0\1\0\0\0\14lock_timeout\0\0|Ep\0\0\0\0\1|CPp\0|CSs\0|S",
                "QPREPARE p AS SELECT 1\0|Pq\0EXECUTE p\0\0\0|B\0q\0\0\0\0\0\0\0|E\0\0\0\0\0|S|QDEALLOCATE q; TABLE pg_prepared_statements\0|QDISCARD ALL\0",
                "QCREATE TEMP TABLE t (n int)\0|QCOPY t FROM STDIN\0|d1\n|S|c|P\0COPY t FROM STDIN\0\0\0|" + run
                        + "S|fno\0|S|QCOPY t TO STDOUT\0",
                "QLISTEN a; NOTIFY a; SELECT pg_advisory_lock(1); DECLARE c CURSOR WITH HOLD FOR SELECT 1\0|F\0\0\7\352\0\0\0\0\0\0",
                "P\0SELECT 1\0\0\0|" + run + "S|!B\0\1\0\0\0\0");
    }

    @Override
    public void check(byte[] input) {
        String messages = new String(input, ISO_8859_1);
        proxy.watch(() -> {
            try (Peer client = logIn()) {
                client.send(Peer.frame(messages + "|fthe end\0|S|X"));
                // The proxy would rightly wait for the rest of a message, or for the data of a second COPY.
                if (messages.contains("!") || messages.matches("(?is).*copy.*;.*copy.*")) {
                    client.sendEnd();
                }
                client.readToEnd();
            }
            neighbour.send(Peer.frame("B\0look\0\0\0\0\0\0\0|E\0\0\0\0\0|S"));
            assertThat(neighbour.readUntil("Z")).containsExactly("2", "D\0\1\0\0\0\00677kB,0", "CSELECT 1\0", "ZI");
        });
    }

    @Override
    public void close() throws IOException {
        neighbour.close();
        proxy.close();
        server.close();
    }
}
