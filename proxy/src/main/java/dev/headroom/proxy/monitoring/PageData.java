package dev.headroom.proxy.monitoring;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import dev.headroom.core.metrics.Sink;
import dev.headroom.core.replicas.ServerReads;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that the page is told, under the names that its scripts use. Nothing in it grows with the number of tenants,
 * clients or instances.
 *
 * @param run differs after a restart, when the page's history no longer fits
 * @param ageMillis of the sample
 * @param refused requests in the last {@code historyMillis}
 * @param turnedAway clients in that time, at a limit on clients
 * @param runningLimits a sentence for each server on which something is held back
 * @param servers empty unless reads go to replicas
 * @param history of the tenant that was asked for, or of all
 * @param holders null until they have been looked for
 * @param queries the same
 * @param fleet null without a budget
 * @param diagnosis null without a recent one
 */
record PageData(
        String run,
        @Nullable String version,
        long ageMillis,
        long historyMillis,
        Point now,
        double queriesPerSecond,
        long refused,
        long turnedAway,
        int clients,
        int connections,
        List<String> runningLimits,
        List<Server> servers,
        List<Point> history,
        int loadedTenants,
        List<Tenant> tenants,
        @Nullable Holders holders,
        @Nullable TopQueries queries,
        @Nullable Shares fleet,
        DoctorInput.@Nullable Result diagnosis) {
    private static final Gson JSON = new GsonBuilder().serializeNulls().create();

    record Tenant(String name, boolean loaded, boolean paused, Point now, long refused) {
        static Tenant of(ChartedTenants.Entry entry) {
            return new Tenant(
                    entry.name(),
                    entry.reading().loaded() > 0,
                    entry.reading().paused(),
                    entry.now(),
                    entry.series().sum(Point::refusedRequests));
        }
    }

    record Server(
            String name,
            String role,
            String state,
            String detail,
            @Nullable Double lagMillis,
            double percent) {
        static final int MOST = 20;

        static Server of(ServerReads server) {
            Duration lag = server.lag();
            return new Server(
                    server.server(),
                    Sink.label(server.role()),
                    Sink.label(server.state()).replace('_', ' '),
                    server.detail(),
                    lag == null ? null : (double) lag.toNanos() / 1e6,
                    100 * server.share());
        }
    }

    byte[] toJson() {
        return JSON.toJson(this).getBytes(UTF_8);
    }
}
