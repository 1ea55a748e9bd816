package dev.headroom.core.admission;

import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** How long one lane's granted requests waited. A lane in which nobody has waited holds no histogram. */
final class WaitTimes {
    private static final int SIGNIFICANT_DIGITS = 2;

    private long immediate;
    private @Nullable Histogram delayed;

    void recordImmediate(long grants) {
        immediate += grants;
    }

    void recordWait(long nanos) {
        long micros = TimeUnit.NANOSECONDS.toMicros(nanos);
        if (micros <= 0) {
            immediate++;
            return;
        }
        if (delayed == null) {
            delayed = new Histogram(SIGNIFICANT_DIGITS);
        }
        delayed.recordValue(micros);
    }

    long count() {
        return immediate + (delayed == null ? 0 : delayed.getTotalCount());
    }

    Histogram copy() {
        Histogram copy = delayed == null ? new Histogram(SIGNIFICANT_DIGITS) : delayed.copy();
        copy.recordValueWithCount(0, immediate);
        return copy;
    }
}
