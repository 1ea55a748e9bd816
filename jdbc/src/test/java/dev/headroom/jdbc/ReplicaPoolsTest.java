package dev.headroom.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.core.settings.DatabaseUrl;
import dev.headroom.fleet.locator.Locators;
import dev.headroom.fleet.locator.ReplicaSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ReplicaPoolsTest {
    @RegisterExtension
    final PoolFixture fixture = new PoolFixture();

    @Test
    void aThreadThatReadsInSeveralClustersWaitsForThePrimaryOfEach() {
        ReplicaPools pools = fixture.open("database.read_from_replicas=true").pools.replicas;
        try (Locators locators = new Locators((host, afresh) -> CompletableFuture.completedFuture(List.of()))) {
            ReplicaSet first = replicasAt(locators, "a.invalid,b.invalid");
            ReplicaSet second = replicasAt(locators, "c.invalid,d.invalid");

            pools.readOnReplica(first);
            pools.readOnReplica(second);
            assertThat(pools.notCaughtUp()).containsExactlyInAnyOrder(first, second);

            pools.awaitPrimary(second);
            assertThat(pools.notCaughtUp()).containsExactly(first);

            pools.catchUp();
            assertThat(pools.notCaughtUp()).isEmpty();
        }
    }

    /** Nothing connects to them, as no pool uses them. */
    private static ReplicaSet replicasAt(Locators locators, String hosts) {
        return locators.replicasOf(
                DatabaseUrl.TYPE.parse("postgres://" + hosts + "/shop").servers());
    }
}
