package dev.headroom.proxy.session;

import dev.headroom.core.running.WaitEvents;
import dev.headroom.proxy.pool.BackendHolder;
import dev.headroom.sql.catalog.Call;
import dev.headroom.wire.ErrorResponse;
import java.util.List;

/**
 * The pooler's own occasional work on a backend, between its last client and its return to the pool. No client waits for it, and no
 * failure of it reaches one.
 */
final class BackendUpkeep implements BackendHolder {
    private static final List<Call> ASK_WAIT_EVENTS =
            List.of(new Call(WaitEvents.AS_LOGIN_ROLE), new Call(WaitEvents.QUERY));

    private final Backend backend;

    BackendUpkeep(Backend backend) {
        this.backend = backend;
    }

    /** Returns a clean backend to its pool, at once if nothing is due. */
    void release(boolean afterSlowRead) {
        long now = backend.link.loop().now();
        WaitEvents waitEvents = backend.slot.pool().running().limit().waitEvents;
        if (!isFit()) {
            backend.release();
        } else if (waitEvents.claim(afterSlowRead, now)) {
            backend.hold(this);
            ask(waitEvents);
        } else if (backend.plans.isRoundDue(now) && backend.catalog.names.lastLookupSucceeded()) {
            backend.hold(this);
            PlanPreparation.runRound(backend, now, backend::release);
        } else {
            backend.release();
        }
    }

    private boolean isFit() {
        return backend.isUsable()
                && backend.replies.isDrained()
                && !backend.replies.isSkipping()
                && backend.canceller.isQuiet()
                && !backend.isUnwanted()
                && !backend.settings.hindersOwnStatements();
    }

    private void ask(WaitEvents waitEvents) {
        long askedAt = System.nanoTime();
        backend.ask(ASK_WAIT_EVENTS, answer -> {
            if (answer.error() == null) {
                waitEvents.answered(answer.rows(), askedAt, System.nanoTime());
            }
            backend.release();
        });
    }

    @Override
    public void lost(ErrorResponse fatal) {
        // The backend has already left its pool, and nobody waits for it.
    }
}
