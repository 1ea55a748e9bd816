package dev.headroom.core.admission;

import static dev.headroom.core.admission.Lane.READ;
import static dev.headroom.core.admission.Lane.WRITE;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.headroom.core.running.RunRecord;
import dev.headroom.core.running.RunTicket;
import dev.headroom.core.running.RunningShare;
import dev.headroom.core.running.Work;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WriteReserveTest extends AdmissionFixture {
    @ParameterizedTest
    @CsvSource({"32,25,24", "16,25,12", "4,25,3", "3,25,3", "2,25,2", "1,25,1", "8,0,8", "100,99,1", "1,99,1"})
    void readsHoldTheirShareAndWritesGetTheRest(int size, int percent, int share) {
        Pool<String> pool = pool(Limits.size(size).reserve(percent));
        assertThat(granted(ask(pool, READ, size + 1))).isEqualTo(share);
        assertThat(dialled).hasSize(share);
        assertThat(granted(ask(pool, WRITE, size + 1))).isEqualTo(size - share);
        assertThat(dialled).hasSize(size);
    }

    @Test
    void writesMayHoldTheWholePool() {
        assertThat(granted(ask(pool(8), WRITE, 9))).isEqualTo(8);
    }

    @Test
    void anIdleConnectionInTheReserveGoesToAWriteAndNotToARead() {
        Pool<String> pool = pool(4);
        ask(pool, READ, 3);
        release(ask(pool, WRITE));
        assertThat(pool.tryAcquire(READ, ROLE, 0, null, now)).isNull();
        assertThat(ask(pool, READ).isWaiting()).isTrue();
        assertThat(pool.tryAcquire(WRITE, ROLE, 0, null, now)).isNotNull();
    }

    @Test
    void readsThatWaitForAConnectCountAgainstTheShare() {
        holdOpens();
        ask(pool(4), READ, 10);
        assertThat(dialled).hasSize(3);
    }

    @Test
    void aPromotedReadMakesRoomForAnotherOnlyOnce() {
        Pool<String> pool = pool(Limits.size(8).reserve(75));
        List<RecordingWaiter> reads = ask(pool, READ, 5);
        reads.get(0).slot.promote(now);
        reads.get(0).slot.promote(now);
        release(reads.get(0));
        assertThat(granted(reads)).isEqualTo(3);
        assertThat(pool.stats().leasedReads()).isEqualTo(2);
    }

    @Test
    void aPoolIsFullForReadsBeforeItIsFullForWrites() {
        Pool<String> pool = pool(4);
        ask(pool, READ, 2);
        assertThat(pool.isFull(READ)).isFalse();
        ask(pool, READ, 5);
        assertThat(pool.isFull(READ)).isTrue();
        assertThat(pool.isFull(WRITE)).isFalse();
        ask(pool, WRITE);
        assertThat(pool.isFull(WRITE)).isTrue();
    }

    @Test
    void aSlowReadWithNoDeadlineTakesAQuickReadsPlaceWhenTheOthersAreStuck() {
        admission.running.configure(true, Instant.EPOCH, now);
        RunningShare share = pool(2).running();
        RunRecord slow = new RunRecord();
        share.ran(slow, true, ofSeconds(1).toNanos(), now);
        share.ran(new RunRecord(), true, 1, now);
        assertThat(share.ticketFor(Work.READ, slow).tryAdmit(now)).isTrue();
        List<RunTicket> held = List.of(share.ticketFor(Work.READ, slow), share.ticketFor(Work.READ, slow));
        held.forEach(ticket -> ticket.await(Long.MAX_VALUE, Long.MAX_VALUE, at -> {}, now));

        admission.running.tick(now + ofSeconds(9).toNanos());
        assertThat(held).noneMatch(RunTicket::isAdmitted);
        admission.running.tick(now + ofSeconds(10).toNanos());
        assertThat(held).map(RunTicket::isAdmitted).containsExactly(true, false);
    }

    @Test
    void aReserveOfEverythingIsRefused() {
        assertThatThrownBy(Limits.size(4).reserve(100)::build).hasMessageContaining("0 to 99");
    }
}
