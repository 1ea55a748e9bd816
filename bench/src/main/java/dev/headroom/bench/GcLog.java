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
}
