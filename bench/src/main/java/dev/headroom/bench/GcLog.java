package dev.headroom.bench;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.HdrHistogram.Histogram;

/** Reads the collector's pauses from a JVM's log. */
final class GcLog {
    /** ZGC logs its pauses as phases, the other collectors under the plain tag. */
    static final String OPTION = "-Xlog:gc,gc+phases:file=%s::filecount=0";

    private static final Pattern PAUSE = Pattern.compile(" Pause .* (\\d+)[.,](\\d{3})ms$");

    private GcLog() {}

    static Histogram pauses(List<String> lines) {
        Histogram micros = Statistics.histogram();
        lines.stream()
                .map(PAUSE::matcher)
                .filter(Matcher::find)
                .forEach(pause -> micros.recordValue(Long.parseLong(pause.group(1) + pause.group(2))));
        return micros;
    }
}
