package dev.headroom.bench;

import java.io.IOException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.HdrHistogram.Histogram;

/** Reads pgbench's summary and its per-transaction log. */
final class PgbenchOutput {
    private static final Pattern PROCESSED = Pattern.compile("(?m)^number of transactions actually processed: (\\d+)");
    private static final Pattern FAILED = Pattern.compile("(?m)^number of failed transactions: ([1-9]\\d*)");
    private static final Pattern RATE = Pattern.compile("(?m)^tps = ([\\d.]+)");

    /**
     * Client, transaction, then microseconds, or a word for a transaction that did not complete. A client's first does
     * not match: it may have waited while pgbench prepared the statement for all its other clients.
     */
    private static final Pattern LOGGED = Pattern.compile("\\d+ (?![01] )\\d+ (\\d+) ");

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

    static Histogram latencies(List<String> log) {
        Histogram micros = Statistics.histogram();
        log.stream()
                .map(LOGGED::matcher)
                .filter(Matcher::lookingAt)
                .forEach(line -> micros.recordValue(Long.parseLong(line.group(1))));
        return micros;
    }
}
