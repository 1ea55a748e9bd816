package dev.headroom.bench;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.HdrHistogram.Histogram;

/** Reads pgbench's summary and its per-transaction log. */
final class PgbenchOutput {
    private static final Pattern PROCESSED = Pattern.compile("(?m)^number of transactions actually processed: (\\d+)");
    private static final Pattern FAILED = Pattern.compile("(?m)^number of failed transactions: ([1-9]\\d*)");
    private static final Pattern PROGRESS = Pattern.compile("(?m)^progress: [\\d.]+ s, ([\\d.]+) tps");
    private static final Pattern RATE = Pattern.compile("(?m)^tps = ([\\d.]+)");

    /**
     * Client, transaction, then microseconds, or a word for a transaction that did not complete, the script, the time and any lag. A client's first does
     * not match: it may have waited while pgbench prepared the statement for all its other clients.
     */
    private static final Pattern LOGGED = Pattern.compile("\\d+ (?![01] )\\d+ (\\d+) \\d+ (\\d+) (\\d+)(?: (\\d+))?");

    private PgbenchOutput() {}

    static Tally tally(String summary, Histogram latencies) throws IOException {
        Matcher failed = FAILED.matcher(summary);
        if (failed.find()) {
            throw new IOException(failed.group(1) + " transactions failed");
        }
        Matcher processed = PROCESSED.matcher(summary);
        Matcher rate = RATE.matcher(summary);
        if (!processed.find() || !rate.find()) {
            throw new IOException("pgbench completed no transaction");
        }
        return new Tally(
                Long.parseLong(processed.group(1)),
                Double.parseDouble(rate.group(1)),
                Statistics.millisAt(99, latencies));
    }

    /** The rate by the progress lines after so many seconds. */
    static Tally after(int seconds, String summary, Tally whole) {
        double[] rates = PROGRESS.matcher(summary)
                .results()
                .skip(seconds)
                .mapToDouble(line -> Double.parseDouble(line.group(1)))
                .toArray();
        return new Tally(
                Arrays.stream(rates).sum(), Arrays.stream(rates).average().orElse(Double.NaN), whole.p99Millis());
    }

    /** Of the transactions that ended after that time since 1970, less any wait for their turn under {@code --rate}. */
    static Histogram latencies(List<String> log, long fromMillis) {
        Histogram micros = Statistics.histogram();
        log.stream()
                .map(LOGGED::matcher)
                .filter(Matcher::lookingAt)
                .filter(line ->
                        1000 * Long.parseLong(line.group(2)) + Long.parseLong(line.group(3)) / 1000 >= fromMillis)
                .forEach(line -> micros.recordValue(
                        Long.parseLong(line.group(1)) - (line.group(4) == null ? 0 : Long.parseLong(line.group(4)))));
        return micros;
    }
}
