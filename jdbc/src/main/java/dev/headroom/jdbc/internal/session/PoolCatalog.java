package dev.headroom.jdbc.internal.session;

import dev.headroom.core.running.RunRecord;
import dev.headroom.sql.Analysis;
import dev.headroom.sql.Effect;
import dev.headroom.sql.catalog.Assessment;
import dev.headroom.sql.catalog.Catalog;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** What the connections of one pool know of their database. Thread-safe. */
public final class PoolCatalog {
    private static final long REFRESH_INTERVAL = TimeUnit.SECONDS.toNanos(1);
    private static final int MAX_RECENT = 1000;
    private static final int MAX_RECORDS = 5000;

    final Catalog catalog;
    final SequenceUsage sequences;

    private final Map<Long, Analysis> recent = new ConcurrentHashMap<>();
    private final Map<Long, RunRecord> records;
    private final AtomicLong refreshAt = new AtomicLong(System.nanoTime());

    private final AtomicReference<@Nullable String> roleSettings = new AtomicReference<>();
    private final Runnable onNewDefaults;

    /** For statements that have no connection yet. Guarded by this. */
    private @Nullable AnalysisCache texts;

    /** The callback runs when ALTER ROLE or ALTER DATABASE ... SET has outdated all the connections. */
    public PoolCatalog(Catalog catalog, SequenceUsage sequences, Runnable onNewDefaults) {
        this(catalog, sequences, onNewDefaults, new ConcurrentHashMap<>());
    }

    private PoolCatalog(
            Catalog catalog, SequenceUsage sequences, Runnable onNewDefaults, Map<Long, RunRecord> records) {
        this.records = records;
        this.catalog = catalog;
        this.sequences = sequences;
        this.onNewDefaults = onNewDefaults;
    }

    /** For the same tenant's pool on a replica. A statement's runs count the same on both. */
    public PoolCatalog onReplica(Runnable onNewDefaultsThere) {
        return new PoolCatalog(catalog, sequences, onNewDefaultsThere, records);
    }

    /**
     * What is expected of a statement before its server has been chosen.
     *
     * @param reads it reads some table or function, and has no hint that it is for a write
     * @param movable a replica may answer it
     */
    public record Forecast(boolean reads, boolean movable, boolean slow, long staleMillis) {}

    public synchronized Forecast forecast(String sql, boolean inTransaction, long now) {
        Assessment statement = assess(sql);
        Analysis analysis = statement.analysis();
        return new Forecast(
                statement.readsData(),
                statement.suitsReplica(now)
                        && !(inTransaction && statement.effects().has(Effect.READS_TRANSACTION)),
                recordOf(analysis).isSlow(),
                analysis.staleMillis());
    }

    public synchronized void failedOnReplica(String sql, long now) {
        assess(sql).failedOnReplica(now);
    }

    private Assessment assess(String sql) {
        texts = texts != null ? texts : new AnalysisCache();
        Assessment statement = texts.assess(sql, true);
        statement.update(catalog);
        return statement;
    }

    RunRecord recordOf(Analysis statement) {
        RunRecord known = records.get(statement.shape());
        if (known == null && records.size() >= MAX_RECORDS) {
            records.clear();
        }
        return known != null ? known : records.computeIfAbsent(statement.shape(), unused -> new RunRecord());
    }

    /** Behind a pooler no connection can tell when a name has changed, so those in use are looked up again each second. */
    void using(Analysis statement) {
        if (recent.size() < MAX_RECENT) {
            recent.putIfAbsent(statement.shape(), statement);
        }
    }

    /** Gives one caller each second the statements to look up. */
    List<Analysis> claimRefresh(long now) {
        long due = refreshAt.get();
        if (now - due < 0 || !refreshAt.compareAndSet(due, now + REFRESH_INTERVAL)) {
            return List.of();
        }
        List<Analysis> statements = List.copyOf(recent.values());
        if (statements.size() >= MAX_RECENT) {
            recent.clear();
        }
        return statements;
    }

    boolean knowsRoleSettings() {
        return roleSettings.get() != null;
    }

    void sawRoleSettings(@Nullable String version) {
        String before = roleSettings.getAndSet(version);
        if (before != null && !Objects.equals(before, version)) {
            onNewDefaults.run();
        }
    }
}
