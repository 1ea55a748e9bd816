package dev.headroom.proxy.relay.lease;

import dev.headroom.proxy.relay.backend.Answer;
import dev.headroom.proxy.relay.backend.Backend;
import dev.headroom.proxy.relay.backend.BackendStatements.Prepared;
import dev.headroom.proxy.state.ClientStatement;
import dev.headroom.proxy.state.SessionSettings;
import dev.headroom.proxy.state.StatementKey;
import dev.headroom.sql.Analyzer;
import dev.headroom.sql.catalog.CatalogCache;
import dev.headroom.sql.catalog.CatalogSql;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Brings a tenant's catalog up to date, on a backend that is between transactions. */
public final class CatalogCheck {
    /** Batches rely on a fresh catalog, so they check it this long before it is due. */
    private static final long LEAD = TimeUnit.MILLISECONDS.toNanos(200);

    /** Gives the fingerprint a place among a backend's statements, under a definition that no Parse can have. */
    private static final ClientStatement STAND_IN = new ClientStatement(new byte[0], 0, Analyzer.analyzeBody(""), true);

    private static final StatementKey KEY = STAND_IN.key(SessionSettings.DEFAULTS);

    private CatalogCheck() {}

    /** The callback gets the last answer, which has an error if the check failed. */
    static void run(Backend backend, CatalogCache cache, Consumer<Answer> then) {
        if (cache.isUnread()) {
            read(backend, cache, then);
            return;
        }
        long startedAt = System.nanoTime();
        Prepared known = backend.statements.get(KEY);
        Prepared prepared = known != null ? known : backend.statements.add(KEY, STAND_IN);
        backend.requests.ask(CatalogSql.fingerprint(prepared.name, known != null), answer -> {
            if (answer.error() != null) {
                backend.statements.forget(prepared);
                then.accept(answer);
            } else if (cache.confirm(answer.rows(), startedAt, System.nanoTime())) {
                then.accept(answer);
            } else {
                read(backend, cache, then);
            }
        });
    }

    private static void read(Backend backend, CatalogCache cache, Consumer<Answer> then) {
        long startedAt = System.nanoTime();
        backend.requests.ask(CatalogSql.snapshot(backend.defaults.get("server_version")), answer -> {
            if (answer.error() == null && cache.replace(answer.rows(), startedAt)) {
                backend.slot.pool().retireAll(System.nanoTime());
            }
            then.accept(answer);
        });
    }

    public static void releaseAfterBatch(Backend backend, long now) {
        CatalogCache cache = backend.tenant.catalog();
        if (cache.claimCheck(now + LEAD)) {
            backend.hold(fatal -> {});
            run(backend, cache, answer -> backend.release());
        } else {
            backend.release();
        }
    }
}
