package dev.headroom.core.metrics;

import static dev.headroom.core.metrics.Metric.counter;
import static dev.headroom.core.metrics.Metric.gauge;

import dev.headroom.core.replicas.ReplicaState;
import dev.headroom.core.replicas.ServerReads;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The metrics of reads on replicas. A server that is in several lists of hosts has one series. */
public final class ReplicaMetrics {
    private static final Metric READS =
            counter("server.reads", "Reads that a server has answered, where reads go to replicas.", "server");
    private static final Metric PRIMARY =
            gauge("server.primary", "1 for the primary, and 0 for any other server.", "server");
    private static final Metric SERVING = gauge(
            "server.serving", "1 while the server is fit for the reads that may move, and otherwise 0.", "server");
    private static final Metric LAG = gauge(
            "server.lag.seconds",
            "How long a replica has lacked something that the primary has. NaN if not known.",
            "server");

    private ReplicaMetrics() {}

    public static void read(List<ServerReads> servers, Sink sink) {
        Map<String, ServerReads> latest = new TreeMap<>();
        servers.forEach(row ->
                latest.merge(row.server(), row, (one, other) -> one.state() == ReplicaState.UNKNOWN ? other : one));
        servers.stream()
                .collect(Collectors.groupingBy(
                        ServerReads::server, TreeMap::new, Collectors.summingLong(ServerReads::reads)))
                .forEach((server, reads) -> sink.count(READS, reads, server));
        latest.forEach((server, row) -> sink.count(PRIMARY, row.role() == ServerReads.Role.PRIMARY ? 1 : 0, server));
        latest.forEach((server, row) -> sink.count(SERVING, row.state() == ReplicaState.SERVING ? 1 : 0, server));
        latest.forEach((server, row) -> sink.number(LAG, seconds(row), server));
    }

    private static double seconds(ServerReads row) {
        Duration lag = row.lag();
        return lag != null ? (double) lag.toNanos() / 1e9 : row.role() == ServerReads.Role.PRIMARY ? 0 : Double.NaN;
    }
}
