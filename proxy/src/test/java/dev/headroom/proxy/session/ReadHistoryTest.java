package dev.headroom.proxy.session;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import org.junit.jupiter.api.Test;

class TrackRecordTest {
    private static final long MICROSECOND = 1000;
    private static final long MILLISECOND = 1000 * MICROSECOND;

    private final ReadHistory record = new ReadHistory();

    @Test
    void eightQuickRunsInARowQualify() {
        run(7, 40 * MICROSECOND);
        run(1, 20 * MILLISECOND);
        run(7, 40 * MICROSECOND);
        assertThat(record.isGood()).isFalse();
        run(1, 40 * MICROSECOND);
        assertThat(record.isGood()).isTrue();
        assertThat(record.cost()).isEqualTo(40 * MICROSECOND);
    }

    @Test
    void aSlowRunOrALargeReplyTakesLongToLiveDown() {
        for (long[] culprit : new long[][] {{100 * MILLISECOND, 10}, {MICROSECOND, ReadHistory.SMALL_BYTES + 1}}) {
            record.ran(culprit[0], culprit[0], 0, culprit[1]);
            run(199, 40 * MICROSECOND);
            assertThat(record.isGood()).isFalse();
            run(1, 40 * MICROSECOND);
            assertThat(record.isGood()).isTrue();
        }
    }

    @Test
    void holdingOthersUpEndsAGoodRecord() {
        run(8, 40 * MICROSECOND);
        record.reset();
        assertThat(record.isGood()).isFalse();
    }

    @Test
    void aReadThatAlwaysTakesMillisecondsGetsNoTrial() {
        run(5000, 3 * MILLISECOND);
        assertThat(record.cost()).isEqualTo(3 * MILLISECOND);
    }

    @Test
    void aReadSlowedByABusyServerGetsATrialThatFindsItsCost() {
        run(8, 600 * MICROSECOND);
        assertThat(record.cost()).isLessThan(100 * MICROSECOND);
        Random random = new Random(1);
        for (int i = 0; i < 1000; i++) {
            long nanos = random.nextBoolean() ? 30 * MICROSECOND : random.nextInt(5000) * MICROSECOND;
            record.followed(nanos, nanos);
        }
        assertThat(record.cost()).isBetween(20 * MICROSECOND, 40 * MICROSECOND);
    }

    @Test
    void aTrialEndsForAReadThatReallyIsCostly() {
        run(8, 600 * MICROSECOND);
        for (int i = 0; i < 100; i++) {
            record.followed(600 * MICROSECOND, 600 * MICROSECOND);
        }
        assertThat(record.cost()).isGreaterThan(450 * MICROSECOND);
    }

    @Test
    void timeThatTheLoopSpentElsewhereCountsNeitherForAReadNorAgainstIt() {
        for (int i = 0; i < 8; i++) {
            record.ran(0, 60 * MILLISECOND, 0, 100);
        }
        assertThat(record.isGood()).isTrue();
        assertThat(record.cost()).isEqualTo(ReadHistory.QUICK_NANOS);

        run(1, 40 * MICROSECOND);
        record.followed(0, 15 * MILLISECOND);
        assertThat(record.cost()).isEqualTo(40 * MICROSECOND);
    }

    @Test
    void onACrowdedServerAReadThatIsNoSlowerThanTheCheapestGetsItsTrial() {
        for (int i = 0; i < 8; i++) {
            record.ran(20 * MILLISECOND, 20 * MILLISECOND, 25 * MILLISECOND, 100);
        }

        assertThat(record.isGood()).isTrue();
        assertThat(record.cost()).isEqualTo(50 * MICROSECOND);
    }

    private void run(int times, long nanos) {
        for (int i = 0; i < times; i++) {
            record.ran(nanos, nanos, 0, 100);
        }
    }
}
