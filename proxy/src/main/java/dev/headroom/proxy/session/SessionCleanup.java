package dev.headroom.proxy.session;

import dev.headroom.proxy.config.PoolMode;
import dev.headroom.proxy.pool.Answer;
import dev.headroom.proxy.pool.Pin;
import dev.headroom.sql.Cleanup;
import dev.headroom.sql.Effect;
import dev.headroom.sql.Effects;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.Recipient;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What happens to a backend between transactions, after the client has had its reply. In order, and each only if the
 * changes call for it: make sure of what the transaction's names hid, {@linkplain SessionInspection inspect} the session, hand
 * channels to the shared listener, and close the client's own names. The backend is then released, unless something pins it.
 */
final class SessionCleanup {

    private static final Effects LOOKED_INTO_AT_ONCE = Effects.of(
            Effect.UNKNOWN,
            Effect.DYNAMIC,
            Effect.LISTENS,
            Effect.ALTERS_DEFAULTS,
            Effect.CALLS_NEXTVAL,
            Effect.CHANGES_PARSING,
            Effect.OPENS_TRANSACTION,
            Effect.KEEPS_TEMPORARY,
            Effect.TAKES_SESSION_LOCK,
            Effect.HOLDS_CURSOR);

    private final Lease lease;
    private final Backend backend;
    private final SessionChanges changes;
    private final SessionInspection inspection;
    private final Runnable inspect;
    final Set<Pin> pins = EnumSet.noneOf(Pin.class);
    private final Set<Pin> counted = EnumSet.noneOf(Pin.class);

    /** It may hold state that even DISCARD ALL leaves, such as a loaded library, and so is never released. */
    private boolean mustClose;

    private boolean needsReset;
    private boolean polling;

    SessionCleanup(Lease lease) {
        this.lease = lease;
        backend = lease.backend;
        changes = lease.changes;
        inspection = new SessionInspection(lease, this);
        inspect = () -> {
            if (lease.replica == null || lease.replica.checked()) {
                inspection.start();
            }
        };
    }

    /** A sequence's value does not count: asking for one that is gone is an error, and tells the client so. */
    boolean hasNothingToLose() {
        return !changes.outrunsCatalog()
                && !changes.mayHaveLeftState()
                && !changes.changesSettings()
                && pins.stream().allMatch(Pin.SEQUENCE_VALUE::equals);
    }

    /** Whether the client's next request can run on this backend before this one has been looked into. */
    boolean canWait() {
        Effects effects = changes.effects();
        return pins.isEmpty()
                && !changes.changesSettings()
                && !effects.hasAny(LOOKED_INTO_AT_ONCE)
                && effects.definedSettings().isEmpty()
                && !lease.resetQuery.isRunAlways();
    }

    void start() {
        if (lease.implicit.settle()) {
            pins.add(Pin.UNEXAMINED);
            conclude();
        } else {
            lease.names.finish(inspect);
        }
    }

    /** The backend may hold settings that nobody has read, and is reset before it serves anybody else. */
    void requireReset() {
        needsReset = true;
    }

    void inspected(StateQuery stateQuery, boolean listening) {
        stateQuery.applyTo(pins);
        if (changes.effects().has(Effect.UNKNOWN)) {
            pins.add(Pin.UNKNOWN_EFFECT);
        }
        mustClose |= Cleanup.after(changes.effects()) == Cleanup.RECONNECT;
        if (changes.effects().has(Effect.ALTERS_DEFAULTS)) {
            backend.tenant.tenants.retireBackends();
        }
        if (!listening) {
            finish();
            return;
        }
        pins.removeAll(EnumSet.of(Pin.LISTEN, Pin.SEQUENCE_VALUE, Pin.UNEXAMINED));
        lease.handover.start(stateQuery.channels(), pins.isEmpty() && !mustClose, kept -> {
            pin(Pin.LISTEN, kept);
            finish();
        });
    }

    void finish() {
        Session session = lease.session();
        Effects effects = changes.effects();
        if (effects.has(Effect.CREATES_TEMPORARY) && backend.catalog.names.mayHaveTemporarySchema()) {
            // A table that went with its transaction may have had a default that calls nextval.
            effects = effects.with(Effect.ADVANCES_SEQUENCE);
            inspection.define(session, Set.of(Effects.TEMPORARY_SCHEMA));
        }
        if (effects.has(Effect.OPENS_TRANSACTION)) {
            session.acquisition.requirements.afterBlock(effects);
        }
        changes.clear();
        backend.statements.settle(effects.has(Effect.CHANGES_PARSING));
        pin(Pin.UNEXAMINED, false);
        pin(Pin.SESSION_MODE, session.mode == PoolMode.SESSION);
        pin(Pin.SEQUENCE_VALUE, lease.sequences.settle(session, effects, pins.contains(Pin.SEQUENCE_VALUE)));
        conclude();
    }

    private void conclude() {
        boolean clientLeft = lease.session().isClosed();
        if (clientLeft || lease.handover.givesUpBackend()) {
            pins.remove(Pin.SEQUENCE_VALUE);
        }
        if (!pins.isEmpty() && !clientLeft && lease.replica != null) {
            lease.replica.pinned(pins);
        } else if (!pins.isEmpty() && !clientLeft) {
            keep();
        } else if (mustClose || pins.contains(Pin.UNEXAMINED)) {
            lease.discard();
        } else if (!pins.isEmpty()) {
            discardAll();
        } else if (needsReset || backend.settings.endsIdleSessions()) {
            resetSettings();
        } else if (lease.ownNames.closeAll()) {
            backend.requests.sync(
                    Recipient.POOLER, new Answer(backend.unlessLost(answer -> proceed(answer, rows -> conclude()))));
        } else {
            lease.release();
        }
    }

    private void keep() {
        if (!pins.equals(counted)) {
            backend.server.pins.update(pins, counted);
        }
        if (pins.contains(Pin.SEQUENCE_VALUE) && pins.size() == 1 && !polling) {
            poll();
        }
        lease.keep();
    }

    private void poll() {
        polling = true;
        backend.link.loop().schedule(() -> backend.link.execute(this::polled), SequenceValues.POLL);
    }

    private void polled() {
        polling = false;
        if (!pins.contains(Pin.SEQUENCE_VALUE) || !lease.isResting()) {
            return;
        }
        if (lease.sequences.isWorthKeeping()) {
            poll();
        } else {
            lease.settle();
        }
    }

    private void resetSettings() {
        backend.reset(!lease.handover.backendListens() && !lease.handover.givesUpBackend(), () -> {
            needsReset = false;
            conclude();
        });
    }

    /** Wipes all that the client has on the backend, and concludes again. */
    void discardAll() {
        lease.resetQuery.send();
        ask("DISCARD ALL", rows -> {
            lease.ownNames.clear();
            backend.statements.clear();
            lease.discarded();
            conclude();
        });
    }

    /** DISCARD ALL has run. */
    void discarded() {
        // What a request ahead of it hid can no longer be asked.
        mustClose |= Cleanup.after(changes.effects()) == Cleanup.RECONNECT || changes.usesNames();
        changes.clear();
        pins.clear();
    }

    /** The lease has ended. */
    void forget() {
        pins.clear();
        if (!counted.isEmpty()) {
            backend.server.pins.update(pins, counted);
        }
    }

    void pin(Pin pin, boolean holds) {
        if (holds) {
            pins.add(pin);
        } else {
            pins.remove(pin);
        }
    }

    void ask(String sql, Consumer<List<List<@Nullable String>>> then) {
        backend.ask(sql, answer -> proceed(answer, then));
    }

    /** If a question fails, the changes stay noted, and the backend stays with the client. */
    void proceed(Answer answer, Consumer<List<List<@Nullable String>>> then) {
        ErrorResponse error = answer.error();
        if (error == null) {
            then.accept(answer.rows());
        } else {
            backend.tenant.warn("could not examine a backend, which stays with its client: SQLSTATE " + error.code());
            pins.add(Pin.UNEXAMINED);
            conclude();
        }
    }
}
