package dev.headroom.proxy.pool;

import dev.headroom.core.replicas.Replica;
import dev.headroom.fleet.locator.ReplicaSet;
import java.time.Duration;

/** Keeps the replicas watched while a tenant uses their primary, and closes its pools there when it or they have gone. */
final class ReplicaPools {
    static final Duration REVIEW_INTERVAL = Duration.ofMillis(250);

    private ReplicaPools() {}

    /** Called by the clock. */
    static void review(Tenants tenants) {
        if (!tenants.dialer.locators.hasReplicaSets()) {
            return;
        }
        for (ServerPool pool : tenants.pools()) {
            Replica replica = pool.replica();
            if (replica == null) {
                keepWatch(pool);
            } else if (replica.isGone()
                    || !pool.tenant.route().readFromReplicas()
                    || tenants.admission.loaded(pool.tenant.id.on(null)) == null) {
                pool.retire();
            }
            if (replica != null && replica.hasStuckReads()) {
                pool.backends().stream()
                        .filter(backend -> replica.willNotAnswer(backend.pid))
                        .forEach(backend -> backend.link.execute(backend.link::abort));
            }
        }
    }

    static void keepWatch(ServerPool pool) {
        ReplicaSet replicas = pool.isReplica() ? null : pool.tenant.tenants.dialer.replicasOf(pool.tenant.route());
        if (replicas != null) {
            pool.backends().stream()
                    .filter(backend -> !backend.slot.isRetired())
                    .findAny()
                    .ifPresent(backend ->
                            replicas.keep(pool, () -> pool.tenant.tenants.dialer.monitorLogin(backend.login())));
        }
    }
}
