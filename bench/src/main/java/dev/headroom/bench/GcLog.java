package dev.headroom.bench;

import java.util.List;
import java.util.function.LongPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.HdrHistogram.Histogram;

/** Reads the collector's pauses from a JVM's log. */
final class GcLog {
    /** ZGC logs its pauses as phases, the other collectors under the plain tag. */
    static final String OPTION = "-Xlog:gc,gc+phases:file=%s:timemillis:filecount=0";

    private static final Pattern PAUSE = Pattern.compile("^\\[(\\d+)ms].* Pause .* (\\d+)[.,](\\d{3})ms$");

    private GcLog() {}

    /** Those whose ends, in milliseconds since the epoch, are wanted. */
    static Histogram pauses(List<String> lines, LongPredicate wanted) {
        Histogram micros = Statistics.histogram();
        lines.stream()
                .map(PAUSE::matcher)
                .filter(Matcher::find)
                .filter(pause -> wanted.test(Long.parseLong(pause.group(1))))
                .forEach(pause -> micros.recordValue(Long.parseLong(pause.group(2) + pause.group(3))));
        return micros;
    }

    /** How long, in milliseconds, the pauses in a stretch of time hold up a request that arrives at a random moment of it. */
    static double delayAt(double percentile, Histogram pauses, int seconds) {
        double exempt = (100 - percentile) / 100 * seconds * 1e6;
        long delay = 0;
        while (microsBeyond(delay, pauses) > exempt) {
            delay++;
        }
        return delay / 1e3;
    }

    /** For how long in all the pause under way had more than this left to run. */
    private static long microsBeyond(long micros, Histogram pauses) {
        long sum = 0;
        for (var pause : pauses.recordedValues()) {
            sum += Math.max(0, pause.getValueIteratedTo() - micros) * pause.getCountAtValueIteratedTo();
        }
        return sum;
    }
}
