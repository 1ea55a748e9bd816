package dev.headroom.proxy.stats;

import dev.headroom.proxy.config.DatabaseRow;
import dev.headroom.proxy.config.Directory;
import dev.headroom.proxy.config.ProxyConfig;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Each database's {@link DatabaseStats}, and the periods over which their statistics are averaged. Thread-safe. */
public final class Statistics {
    private static final Logger LOG = LoggerFactory.getLogger(Statistics.class);

    /** Clients can choose any name for a database that * serves. */
    private static final int MAX_KEPT = 20_000;

    private final int loops;
    private final Map<String, DatabaseStats> byName = new HashMap<>();
    private volatile long thisPeriodBegan = System.nanoTime();
    private volatile long lastPeriodBegan = thisPeriodBegan;
    private Totals forgotten = Totals.ZERO;
    private long forgotAt = thisPeriodBegan;

    public Statistics(int loops) {
        this.loops = loops;
    }

    public synchronized DatabaseStats enter(String database) {
        DatabaseStats stats = byName.computeIfAbsent(database, name -> new DatabaseStats(name, loops));
        stats.clients++;
        return stats;
    }

    /** A name that never led to a login, as with a database that does not exist, leaves nothing behind. */
    public synchronized void leave(DatabaseStats stats) {
        stats.leftAt = System.nanoTime();
        if (--stats.clients == 0
                && (stats.routes.isEmpty() || byName.size() > MAX_KEPT)
                && !stats.database.equals(Directory.CONSOLE)) {
            forget(stats);
        }
    }

    private void forget(DatabaseStats stats) {
        byName.remove(stats.database);
        forgotten = forgotten.plus(stats.totals());
    }

    /** Of all databases, forgotten ones included. */
    public Totals total() {
        Totals before;
        List<DatabaseStats> statistics;
        // Logins need the lock, so the adding up is done without it.
        synchronized (this) {
            before = forgotten;
            statistics = all();
        }
        return statistics.stream().map(stats -> stats.totals()).reduce(before, Totals::plus);
    }

    public synchronized int clients(String database) {
        DatabaseStats stats = byName.get(database);
        return stats == null ? 0 : stats.clients;
    }

    /** Whether a client has logged in to it lately. */
    public synchronized boolean knows(String database) {
        return byName.containsKey(database);
    }

    public synchronized List<DatabaseStats> all() {
        return List.copyOf(byName.values());
    }

    public CounterSnapshot read(DatabaseStats stats, long now) {
        return stats.read(now - lastPeriodBegan);
    }

    /** Called by the clock. */
    public void review(ProxyConfig config, long now) {
        if (now - thisPeriodBegan >= config.console().statsPeriod().toNanos()) {
            startPeriod(config.log().stats(), now);
        }
        long patience = config.console().autodbIdleTimeout().toNanos();
        if (patience > 0 && now - forgotAt >= patience / 16) {
            forgotAt = now;
            forgetUnlisted(config.directory(), now - patience);
        }
    }

    private void startPeriod(boolean logged, long now) {
        List<DatabaseStats> statistics = all();
        statistics.forEach(stats -> stats.startPeriod());
        lastPeriodBegan = thisPeriodBegan;
        thisPeriodBegan = now;
        if (logged) {
            log(statistics.stream().map(stats -> read(stats, now)).reduce(CounterSnapshot.NONE, CounterSnapshot::plus));
        }
    }

    /** In the form that log analysers know from PgBouncer. */
    private static void log(CounterSnapshot period) {
        LOG.info(
                "stats: {} xacts/s, {} queries/s, {} client parses/s, {} server parses/s, {} binds/s,"
                        + " {} client logins/s, in {} B/s, out {} B/s, xact {} us, query {} us, wait {} us",
                period.average(Counter.TRANSACTIONS),
                period.average(Counter.QUERIES),
                period.average(Counter.CLIENT_PARSES),
                period.average(Counter.SERVER_PARSES),
                period.average(Counter.BINDS),
                period.average(Counter.LOGINS),
                period.average(Counter.BYTES_RECEIVED),
                period.average(Counter.BYTES_SENT),
                period.average(Counter.TRANSACTION_MICROS),
                period.average(Counter.QUERY_MICROS),
                period.average(Counter.WAIT_MICROS));
    }

    private void forgetUnlisted(Directory directory, long unusedSince) {
        Set<String> listed =
                directory.databases().stream().map(DatabaseRow::name).collect(Collectors.toSet());
        synchronized (this) {
            all().stream()
                    .filter(stats -> stats.clients == 0
                            && stats.leftAt - unusedSince <= 0
                            && !listed.contains(stats.database)
                            && !stats.database.equals(Directory.CONSOLE))
                    .forEach(this::forget);
        }
    }
}
