package dev.headroom.doctor.sampling;

import dev.headroom.doctor.sample.HeldBackend;
import dev.headroom.doctor.sample.PoolId;
import java.time.Duration;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Works out what PgBouncer's clients do with their backends. A client's {@code wait} is the age of its query, queued or
 * not, and is zero between queries. So one that has a backend and no query is idle on it.
 */
final class PgBouncerSockets {
    private static final int TIME_WITHOUT_ZONE = "2000-01-01 00:00:00".length();

    private final Map<PoolId, List<TextRow>> servers = new HashMap<>();
    private final Map<String, TextRow> clients;

    /** By PgBouncer's clock: the latest request is the one that asked for the list. */
    private final LocalDateTime now;

    PgBouncerSockets(List<TextRow> servers, List<TextRow> clients) {
        for (TextRow server : servers) {
            PoolId id = new PoolId(server.text("database"), server.text("user"));
            this.servers.computeIfAbsent(id, key -> new ArrayList<>()).add(server);
        }
        this.clients = PgBouncerConsole.index(clients, "ptr");
        now = clients.stream()
                .max(Comparator.comparing(client -> client.text("request_time")))
                .map(PgBouncerSockets::requestTime)
                .orElse(LocalDateTime.MIN);
    }

    List<HeldBackend> holders(PoolId pool, boolean sessionMode) {
        List<HeldBackend> holders = new ArrayList<>();
        for (TextRow server : servers.getOrDefault(pool, List.of())) {
            TextRow client = clients.get(server.text("link"));
            // The two lists are from two moments.
            if (client != null && client.text("link").equals(server.text("ptr"))) {
                holders.add(holder(server, client, sessionMode));
            }
        }
        return holders;
    }

    private HeldBackend holder(TextRow server, TextRow client, boolean sessionMode) {
        // Times are to the second. The server's is that of its last reply, and the client's of its last request.
        Duration quiet = Duration.between(latest(requestTime(server), requestTime(client)), now)
                .minusSeconds(1);
        boolean running = client.total("wait") > 0 || client.total("wait_us") > 0;
        Duration inState = quiet.isNegative() ? Duration.ZERO : quiet;
        return new HeldBackend(
                server.count("remote_pid"),
                server.text("user"),
                client.text("application_name"),
                running
                        ? HeldBackend.State.RUNNING
                        : sessionMode ? HeldBackend.State.PINNED : HeldBackend.State.IDLE_IN_TRANSACTION,
                inState,
                inState,
                sessionMode ? List.of(HeldBackend.SESSION_MODE) : List.of(),
                null);
    }

    private static LocalDateTime latest(LocalDateTime one, LocalDateTime other) {
        return one.isAfter(other) ? one : other;
    }

    private static LocalDateTime requestTime(TextRow socket) {
        return socket.parse(
                "request_time",
                text -> LocalDateTime.parse(text.substring(0, TIME_WITHOUT_ZONE).replace(' ', 'T')));
    }
}
