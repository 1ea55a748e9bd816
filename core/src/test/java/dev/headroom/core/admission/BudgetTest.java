package dev.headroom.core.admission;

import static dev.headroom.core.admission.Lane.READ;
import static dev.headroom.core.admission.Lane.WRITE;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class BudgetTest extends AdmissionFixture {
    private final Scripted budget = (Scripted) given;

    BudgetTest() {
        super(new Scripted());
    }

    private void grant(int limit, int permits) {
        budget.limit = limit;
        budget.permits = permits;
        pass(ofMillis(40));
    }

    @Test
    void eachConnectionTakesAPermitAndAClosedOneGivesNoneBack() {
        Pool<String> pool = pool(8);
        List<RecordingWaiter> requests = ask(pool, WRITE, 5);
        grant(4, 2);
        assertThat(granted(requests)).isEqualTo(2);
        requests.get(0).slot.discard(CloseReason.DIRTY, now);
        assertThat(granted(requests)).isEqualTo(2);
        assertThat(refusalAtDeadline(pool, WRITE).detail()).contains("the budget is spent");
        grant(4, 9);
        assertThat(granted(requests)).isEqualTo(5);
        assertThat(budget.open).isEqualTo(4);
    }

    @Test
    void theWriteReserveHoldsWithinTheShareWhichIsGivenBackOnRelease() {
        Pool<String> pool = pool(32);
        grant(8, 8);
        List<RecordingWaiter> reads = ask(pool, READ, 6);
        assertThat(refusalAtDeadline(pool, READ).detail()).contains("the budget is spent");
        assertThat(granted(ask(pool, WRITE, 2))).isEqualTo(2);
        grant(4, 0);
        assertThat(closed).isEmpty();
        reads.forEach(this::release);
        assertThat(budget.open).isEqualTo(4);
    }

    @Test
    void poolsDivideTheShareAndAskForTheirDemandAndMinimums() {
        List<RecordingWaiter> large = ask(pool("large", Limits.size(20)), WRITE, 30);
        List<RecordingWaiter> small = ask(pool("small", Limits.size(20)), WRITE, 2);
        pool("warm", Limits.size(4).build().withMinimum(3)).keepOpenAs(ROLE, 0, now);
        grant(8, 8);
        assertThat(List.of(granted(large), granted(small))).containsExactly(6L, 2L);
        assertThat(List.of(budget.wanted, budget.useful)).containsExactly(22, 25);
    }

    @Test
    void aReplicasPoolsHaveTheShareAgainAndTakeNoPermits() {
        Connector<String> onReplica = new Connector<>() {
            @Override
            public void open(Slot<String> slot) {
                BudgetTest.this.open(slot);
            }

            @Override
            public void close(Slot<String> slot, CloseReason reason) {
                BudgetTest.this.close(slot, reason);
            }

            @Override
            public boolean isReplica() {
                return true;
            }
        };
        List<RecordingWaiter> writes = ask(pool("shop", Limits.size(20)), WRITE, 3);
        Pool<String> replica =
                admission.pool("shop@db2", true, Limits.size(20).build().onReplica(), () -> onReplica, now);
        grant(8, 8);
        List<RecordingWaiter> reads = ask(replica, READ, 12);
        pass(ofMillis(40));

        assertThat(List.of(granted(writes), granted(reads))).containsExactly(3L, 8L);
        assertThat(List.of(budget.wanted, budget.open)).containsExactly(12, 3);
    }

    @Test
    void aShareThatIsPartlyStillOpeningIsBlamedOnTheBudget() {
        Pool<String> pool = pool(8);
        grant(2, 2);
        ask(pool, WRITE);
        holdOpens();
        assertThat(refusalAtDeadline(pool, WRITE).detail()).contains("the budget is spent");
    }

    @Test
    void aPoolAtItsOwnSizeBlamesThat() {
        Pool<String> pool = pool(2);
        grant(8, 2);
        ask(pool, WRITE, 2);
        assertThat(refusalAtDeadline(pool, WRITE).detail()).contains("at its size of 2");
    }

    private static final class Scripted implements Budget {
        int limit;
        int permits;
        int open;
        int wanted;
        int useful;

        @Override
        public int limit() {
            return limit;
        }

        @Override
        public int permits() {
            return permits;
        }

        @Override
        public boolean tryDial(long now) {
            return permits-- > 0;
        }

        @Override
        public void opened() {
            open++;
        }

        @Override
        public void gone(boolean hadOpened) {
            open -= hadOpened ? 1 : 0;
        }

        @Override
        public void ask(int wanted, int useful) {
            this.wanted = wanted;
            this.useful = useful;
        }

        @Override
        public Shortage shortage() {
            return new Shortage(Refusal.Kind.SATURATED, "the budget is spent", "raise it", null);
        }
    }
}
