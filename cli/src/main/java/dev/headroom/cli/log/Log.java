package dev.headroom.cli.log;

import dev.headroom.cli.os.Syslog;
import dev.headroom.proxy.config.LogOptions;
import java.io.FileNotFoundException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;

/** The process's log. Event loops write to it, so a line only joins a {@link LogQueue}, with the destinations of its time. */
public final class Log {
    private static final int MAX_BACKLOG_BYTES = 4 << 20;
    private static final int BYTES_PER_LINE = 128;

    /** A log that is stalled must not keep the process from ending. */
    private static final Duration FLUSH_PATIENCE = Duration.ofSeconds(2);

    private static final LogQueue BACKLOG = new LogQueue(
            MAX_BACKLOG_BYTES,
            count -> line(
                    Level.WARN,
                    count + " log lines were dropped, because the log could not be written fast enough",
                    Map.of()));

    private static volatile int verbosity;
    private static volatile LogDestinations destinations =
            new LogDestinations(true, null, null, LogOptions.Format.TEXT);

    static {
        BACKLOG.start();
        try {
            Runtime.getRuntime().addShutdownHook(new Thread(Log::flush, "headroom-log-flush"));
        } catch (IllegalStateException exiting) {
            // The first use of the log is by another hook, and the process ends whether or not the line is written.
        }
    }

    private Log() {}

    static int verbosity() {
        return verbosity;
    }

    /** Leaves out standard error. */
    public static synchronized void quiet() {
        destinations = new LogDestinations(false, destinations.file(), destinations.syslog(), destinations.format());
    }

    /** Opens the file anew, as is needed after rotation. If that fails the old one stays in use. */
    public static void configure(LogOptions options) throws IOException {
        verbosity = options.verbosity();
        Syslog syslog = options.syslog() ? new Syslog(options.syslogIdent(), options.syslogFacility()) : null;
        switchTo(destinations.file(), syslog, options.format());
        switchTo(open(options.file()), syslog, options.format());
    }

    /** For a failure that ends the process, which is printed to standard error in any case. */
    public static void lastWords(String message) {
        quiet();
        writeLine(Level.ERROR, message, Map.of());
        flush();
    }

    /** Waits, but not for long, until the lines so far are written. */
    public static void flush() {
        BACKLOG.flush(FLUSH_PATIENCE);
    }

    private static @Nullable LogStream open(@Nullable Path path) throws IOException {
        try {
            return path == null
                    ? null
                    : new LogStream("the logfile " + path, new FileOutputStream(path.toFile(), true));
        } catch (FileNotFoundException e) {
            throw new IOException("cannot open the logfile " + e.getMessage(), e);
        }
    }

    private static synchronized void switchTo(
            @Nullable LogStream file, @Nullable Syslog syslog, LogOptions.Format format) {
        LogStream old = destinations.file();
        destinations = new LogDestinations(destinations.standardError(), file, syslog, format);
        if (old != null && old != file) {
            BACKLOG.put(() -> old.closeInFavourOf(file));
        }
    }

    /** As text, a stack trace takes a line for each of its own. As JSON it is a field. */
    static void write(Level level, String message, Map<String, Object> fields, @Nullable Throwable cause) {
        if (cause == null) {
            writeLine(level, message, fields);
            return;
        }
        StringWriter trace = new StringWriter();
        cause.printStackTrace(new PrintWriter(trace));
        if (destinations.format() == LogOptions.Format.JSON) {
            writeLine(level, message, Map.of("stack_trace", trace.toString()));
        } else {
            writeLine(level, message, fields);
            trace.toString().lines().forEach(line -> writeLine(level, "  " + line, Map.of()));
        }
    }

    /** The lock keeps a line ahead of the closing of its file. */
    private static synchronized void writeLine(Level level, String message, Map<String, Object> fields) {
        BACKLOG.offer(
                line(level, message, fields),
                BYTES_PER_LINE + message.length() + fields.toString().length());
    }

    private static Runnable line(Level level, String message, Map<String, Object> fields) {
        LogEntry entry = new LogEntry(Instant.now(), level, message, fields);
        LogDestinations current = destinations;
        return () -> current.write(entry);
    }
}
