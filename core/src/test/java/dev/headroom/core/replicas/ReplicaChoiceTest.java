package dev.headroom.core.replicas;

import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.core.admission.Admission;
import dev.headroom.core.admission.AdmissionLimits;
import dev.headroom.core.admission.CloseReason;
import dev.headroom.core.admission.Connector;
import dev.headroom.core.admission.Pool;
import dev.headroom.core.admission.PoolLimits;
import dev.headroom.core.admission.Slot;
import dev.headroom.core.failover.Host;
import dev.headroom.core.failover.Server;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ReplicaChoiceTest {
    private static final long MS = 1_000_000;
    private static final int PAGE = 8192;
    private static final ServerFacts FACTS = new ServerFacts("7", 1, new SessionFacts("noon", Map.of(), Set.of()));

    private final Pool<String> pool = new Admission<String, String>(new AdmissionLimits(10, 10, Duration.ZERO), 1)
            .pool(
                    "shop",
                    true,
                    new PoolLimits(4, "size", 0, 10, Duration.ZERO, Duration.ZERO, Duration.ZERO),
                    Idle::new,
                    0);
    private final ReplicaChoice choice = new ReplicaChoice(FACTS, PAGE);
    private final List<Runnable> callbacks = new ArrayList<>();
    private final List<String> outcomes = new ArrayList<>();
    private final Replica replica;
    private long now;

    private static final class Idle implements Connector<String> {
        @Override
        public void open(Slot<String> slot) {}

        @Override
        public void close(Slot<String> slot, CloseReason reason) {}
    }

    ReplicaChoiceTest() {
        primaryIsAt(1000, "10:10:");
        replica = choice.add(new Server(new Host("db2", 5432), null), FACTS);
        replicaIsAt(1000, 10);
        primaryIsAt(1000, "10:10:");
    }

    private void read(long staleNanos) {
        choice.route(
                new Read(false, staleNanos, pool, any -> null, null),
                to -> outcomes.add(to == null ? "primary" : "replica"),
                ++now,
                callbacks);
        review();
    }

    private void review() {
        choice.review(now, callbacks);
        callbacks.forEach(Runnable::run);
        callbacks.clear();
    }

    private void primaryIsAt(long position, String snapshot) {
        choice.askPrimary(++now);
        choice.primaryAnswered(position, snapshot, ++now);
        review();
    }

    private void replicaIsAt(long position, long oldestUnfinished, long... early) {
        choice.ask(replica, ++now);
        choice.answered(replica, new ReplicaChoice.Replayed(position, oldestUnfinished, 0, early), ++now);
        review();
    }

    @Test
    void anAnswerThatWasAskedForBeforeTheReadCameDoesNotCount() {
        choice.askPrimary(++now);
        read(0);
        choice.primaryAnswered(1000, "10:10:", ++now);
        replicaIsAt(1000, 10);
        assertThat(outcomes).isEmpty();
        assertThat(choice.primaryDueIn(now)).isZero();

        read(0);
        primaryIsAt(2000, "11:11:");
        replicaIsAt(1500, 10);
        assertThat(outcomes).isEmpty();
        replicaIsAt(2000, 10);
        assertThat(outcomes).containsExactly("replica", "replica");
    }

    @Test
    void walThatHoldsNoCommitIsNotWaitedFor() {
        read(0);
        primaryIsAt(PAGE + 24, "9:11:9");
        replicaIsAt(PAGE, 9);
        assertThat(outcomes).as("a page's header").hasSize(1);

        read(0);
        primaryIsAt(PAGE + 500, "9:11:9");
        replicaIsAt(PAGE, 9);
        assertThat(outcomes).as("no transaction has ended").hasSize(2);

        read(0);
        primaryIsAt(PAGE + 900, "11:11:");
        replicaIsAt(PAGE + 600, 11);
        assertThat(outcomes).as("all of them have been replayed").containsExactly("replica", "replica", "replica");
    }

    @Test
    void aReplicaThatLagsServesOnlyThoseWhoAcceptThat() {
        read(0);
        primaryIsAt(2000, "11:11:");
        now += 500 * MS;
        replicaIsAt(1000, 10);
        assertThat(choice.describe(replica, now).state()).isEqualTo(ReplicaState.LAGGING);

        read(600 * MS);
        read(400 * MS);

        assertThat(outcomes).containsExactly("primary", "replica", "primary");
    }

    @Test
    void aReturnToThePrimaryWaitsUntilThatShowsWhatAReplicaDoes() {
        choice.returnToPrimary(() -> outcomes.add("primary"), ++now, callbacks);
        replicaIsAt(2000, 11, 10);
        primaryIsAt(2000, "10:10:");
        primaryIsAt(2000, "10:12:10");
        assertThat(outcomes).isEmpty();

        primaryIsAt(2000, "12:12:");
        assertThat(outcomes).containsExactly("primary");
    }

    @Test
    void aReplicaHasToShowWhatAnotherDoesBeforeThePrimary() {
        Replica slower = choice.add(new Server(new Host("db3", 5432), null), FACTS);
        replicaIsAt(2000, 11, 10);
        List<Replica> chosen = new ArrayList<>();
        choice.route(new Read(false, 0, pool, any -> null, null), chosen::add, ++now, callbacks);

        primaryIsAt(2000, "10:10:");
        choice.ask(slower, ++now);
        choice.answered(slower, new ReplicaChoice.Replayed(1000, 10, 0, new long[0]), ++now);
        review();
        assertThat(chosen).isEmpty();

        replicaIsAt(2000, 11, 10);
        assertThat(chosen).containsExactly(replica);
    }

    @Test
    void aReplicaThatStaysAheadOfThePrimaryGetsNoReads() {
        replicaIsAt(2000, 11, 10);
        now += 300 * MS;
        primaryIsAt(2000, "10:10:");
        read(0);

        assertThat(outcomes).containsExactly("primary");
        assertThat(choice.describe(replica, now).state()).isEqualTo(ReplicaState.AHEAD);
    }

    @Test
    void aPositionOfAnotherHistoryProvesNothing() {
        replicaIsAt(5000, 20);
        read(0);
        primaryIsAt(2000, "11:11:");
        assertThat(choice.describe(replica, now).state()).isEqualTo(ReplicaState.OTHER_TIMELINE);

        for (ServerFacts facts :
                List.of(new ServerFacts("7", 2, FACTS.session()), new ServerFacts("8", 1, FACTS.session()))) {
            Replica other = choice.add(replica.server, facts);
            read(0);
            choice.ask(other, ++now);
            primaryIsAt(2000, "11:11:");
            choice.answered(other, new ReplicaChoice.Replayed(2000, 11, 0, null), ++now);
        }
        review();
        assertThat(outcomes).containsExactly("primary", "primary", "primary");
    }

    @Test
    void nobodyWaitsLongForASilentServer() {
        read(0);
        choice.ask(replica, ++now);
        now += 300 * MS;
        primaryIsAt(1000, "10:10:");
        read(0);

        assertThat(outcomes).containsExactly("primary", "primary");
    }

    @Test
    void aNewConnectionCountsOnceTheSameRunOfTheServerHasAnswered() {
        choice.confirm(replica, "midnight", same -> outcomes.add("other " + same), ++now, callbacks);
        choice.confirm(replica, "noon", same -> outcomes.add("first " + same), ++now, callbacks);
        review();
        assertThat(outcomes).containsExactly("other false");

        replicaIsAt(1000, 10);
        choice.confirm(replica, "noon", same -> outcomes.add("second " + same), ++now, callbacks);
        choice.remove(replica, now);
        review();
        assertThat(outcomes).containsExactly("other false", "first true", "second false");
    }

    @Test
    void readsStayWithTheReplicaThatTheirSenderHolds() {
        Replica other = choice.add(new Server(new Host("db3", 5432), null), FACTS);
        choice.ask(other, ++now);
        choice.answered(other, new ReplicaChoice.Replayed(1000, 10, 0, new long[0]), ++now);
        primaryIsAt(1000, "10:10:");
        List<Replica> chosen = new ArrayList<>();

        for (int i = 0; i < 3; i++) {
            choice.route(new Read(false, 1000 * MS, pool, any -> null, other), chosen::add, ++now, callbacks);
        }
        review();

        assertThat(chosen).containsExactly(other, other, other);
    }

    @Test
    void aSilentReplicaIsGivenUpAlsoIfThePrimaryWentFirst() {
        choice.ask(replica, ++now);
        choice.end(now + 1000 * MS, callbacks);
        assertThat(replica.willNotAnswer(1)).isFalse();

        choice.remove(replica, now + 7000 * MS);

        assertThat(replica.willNotAnswer(1)).isTrue();
    }
}
