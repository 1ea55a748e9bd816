package dev.headroom.proxy.session;

import dev.headroom.sql.Analysis;
import dev.headroom.sql.Effect;
import dev.headroom.sql.catalog.ExecutedStatements;

/**
 * What has to be known before a transaction's first message goes out, which as a rule is nothing: the defaults that the
 * backend started with, and what a new name hides. Either may show that the request needs another backend.
 */
final class BackendFitness {
    private final Lease lease;
    private final Backend backend;
    private boolean lookedUp;

    BackendFitness(Lease lease) {
        this.lease = lease;
        backend = lease.backend;
    }

    /** Returns false if the message has to wait, or the lease has ended. */
    boolean admits(ClientMessage message) {
        Session client = lease.session();
        BackendRequirements values = client.acquisition.requirements;
        if (!values.meet(backend)) {
            confirmDefaults(values);
            return false;
        }
        RequestRetry.Repeat repeat = client.batching.repeated;
        if (repeat != null) {
            confirmRepeat(client, repeat);
            return false;
        }
        Shape shape = LaneChoice.opening(client, message);
        if (shape == null) {
            return true;
        }
        if (!shape.isCovered()
                && !lookedUp
                && shape.analysis().kind() != Analysis.Kind.DEFINITION
                && backend.catalog.names.isReadable(backend.link.loop().now())) {
            lookedUp = true;
            ExecutedStatements ahead = new ExecutedStatements(lease);
            ahead.add(shape, backend.tenant.catalog());
            lease.pause();
            backend.catalog.lookUp(ahead, lease::proceed);
            return false;
        }
        lookedUp = false;
        if (lease.mayMove() && values.rulesOut(backend, shape.effects())) {
            lease.move(values.isSpoilt(backend));
            return false;
        }
        return true;
    }

    /** Whether a statement can follow on the backend that the one before it had, with no question asked. */
    static boolean needsNothing(Shape shape) {
        return (shape.isCovered() || shape.analysis().kind() == Analysis.Kind.DEFINITION)
                && shape.analysis().commands().isEmpty()
                && !shape.effects().has(Effect.OPENS_TRANSACTION)
                && shape.effects().readSettings().isEmpty()
                && shape.effects().resetSettings().isEmpty();
    }

    private void confirmDefaults(BackendRequirements values) {
        lease.pause();
        backend.initial.confirm(current -> {
            if (current || !values.isNew()) {
                values.adopt(backend);
                lease.proceed();
            } else {
                lease.move(true);
            }
        });
    }

    /** A read whose backend was lost may have run there. It runs again only if it still cannot have written. */
    private void confirmRepeat(Session client, RequestRetry.Repeat repeat) {
        ExecutedStatements earlier = new ExecutedStatements(lease);
        repeat.statements().forEach(statement -> earlier.add(client.shape(statement), backend.tenant.catalog()));
        lease.pause();
        backend.catalog.lookUp(earlier, () -> {
            client.batching.repeated = null;
            lease.proceed();
            if (earlier.mayHaveWritten()) {
                client.close(repeat.loss());
            }
        });
    }
}
