package dev.headroom.proxy.session;

import dev.headroom.sql.Access;
import dev.headroom.sql.Analysis;
import dev.headroom.sql.Effect;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Whether a client's transaction can go on without a backend, under {@code proxy.defer_transactions} or, if it is read-only,
 * {@code read_from_replicas}. In READ COMMITTED each
 * statement has its own snapshot, so pure reads see the same whether or not a transaction is open around them.
 *
 * <p>Its BEGIN stays with {@link LocalReplies}. A read that can be batched runs there. Any other runs in the real transaction, which
 * {@link TransactionSuspension} then ends again.
 */
final class DeferredTransaction {
    private static final String DEFAULT_ISOLATION = "default_transaction_isolation";
    private static final Pattern NAMES_READ_COMMITTED =
            Pattern.compile("(?i)\\s*(?:BEGIN|START\\s+TRANSACTION)\\s+ISOLATION\\s+LEVEL\\s+READ\\s+COMMITTED");
    private static final Pattern STRICTER = Pattern.compile("(?i)serializable|repeatable|deferrable");

    /** A reload of the server's configuration can change its default at any time. */
    private static final long DEFAULT_TRUSTED_FOR = TimeUnit.SECONDS.toNanos(1);

    private final Session session;
    private @Nullable Analysis judged;
    private boolean namesLevel;
    private boolean mayNameLevel;
    private boolean stricter;
    private boolean hasRead;

    DeferredTransaction(Session session) {
        this.session = session;
    }

    /** Whether the BEGIN that the client believes has run may stay deferred past a pure read, as far as the client's side shows. */
    @SuppressWarnings("ReferenceEquality") // It is only a cache.
    boolean isPossible() {
        Analysis begin = session.local.deferredBegin();
        if (begin == null
                || !(session.destination().config().backends().deferTransactions() || mayReadOnReplicas(begin))
                || session.local.hasFailedTransaction()) {
            return false;
        }
        if (begin != judged) {
            judged = begin;
            namesLevel =
                    NAMES_READ_COMMITTED.matcher(session.local.deferredSql()).lookingAt();
            mayNameLevel = session.local.deferredSql().toLowerCase(Locale.ROOT).contains("isolation");
            stricter = STRICTER.matcher(session.local.deferredSql()).find();
        }
        return !stricter;
    }

    private boolean mayReadOnReplicas(Analysis begin) {
        return session.destination().replicas() != null
                && (begin.access() == Access.READ_ONLY_TRANSACTION || session.state.reported.isReadOnly());
    }

    /** As of the last {@link #isPossible}. */
    boolean namesReadCommitted() {
        return namesLevel;
    }

    /** The level of a transaction that names none, by the client's settings or by those that it logged in to. Empty if it is not known. */
    String defaultLevel() {
        String own = session.state.settings.values().get(DEFAULT_ISOLATION);
        return own != null ? own : session.acquisition.requirements.defaultOf(DEFAULT_ISOLATION);
    }

    /** Whether its level is known to be READ COMMITTED, with no need to ask this backend. */
    boolean isReadCommittedOn(Backend backend) {
        String own = session.state.settings.values().get(DEFAULT_ISOLATION);
        return namesLevel
                || (own != null
                        ? own.equals(TransactionSuspension.READ_COMMITTED)
                        : backend.link.loop().now() - backend.readCommittedAt < DEFAULT_TRUSTED_FOR);
    }

    /** Whether its level is certainly the server's default. */
    boolean showsServersDefault() {
        return !mayNameLevel && !session.state.settings.values().containsKey(DEFAULT_ISOLATION);
    }

    /** Whether a statement gives the same reply in any transaction of that level. */
    static boolean isIndifferent(Shape shape) {
        return shape.isPureRead() && !shape.effects().has(Effect.READS_TRANSACTION);
    }

    /** A read has been answered outside the real transaction. */
    void read() {
        hasRead = true;
    }

    /** If so, the server has to refuse a change of its level. */
    boolean hasRead() {
        return hasRead;
    }

    void ended() {
        hasRead = false;
    }
}
