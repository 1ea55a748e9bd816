package dev.headroom.cli.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.headroom.cli.os.Syslog;
import dev.headroom.proxy.config.LogOptions;
import java.io.FileNotFoundException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;

/** Where the process's log lines go. A line is one write, so processes that share a file do not garble it. */
public final class Log {
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("yyyy-MM-dd'T'HH:mm:ss.SSSXXX");

    /** Clients choose names that are logged, and must not be able to forge a line or drive a terminal. */
    private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}&&[^\t]]");

    private static volatile int verbosity;
    private static boolean quiet;
    private static @Nullable PrintStream file;
    private static @Nullable Syslog syslog;

    private Log() {}

    static int verbosity() {
        return verbosity;
    }

    /** Leaves out standard error. */
    public static synchronized void quiet() {
        quiet = true;
    }

    /** Opens the file anew, as is needed after rotation. If that fails the old one stays in use. */
    public static synchronized void configure(LogOptions options) throws IOException {
        verbosity = options.verbosity();
        syslog = options.syslog() ? new Syslog(options.syslogIdent(), options.syslogFacility()) : null;
        open(options.file());
    }

    /** For a failure that ends the process, which is printed to standard error in any case. */
    public static synchronized void lastWords(String message) {
        quiet = true;
        writeLine(Level.ERROR, message);
    }

    private static void open(@Nullable Path path) throws IOException {
        PrintStream old = file;
        try {
            file = path == null ? null : new PrintStream(new FileOutputStream(path.toFile(), true));
        } catch (FileNotFoundException e) {
            throw new IOException("cannot open the logfile " + e.getMessage(), e);
        }
        if (old != null) {
            old.close();
        }
    }

    static void write(Level level, String message, @Nullable Throwable cause) {
        writeLine(level, message);
        if (cause != null) {
            StringWriter trace = new StringWriter();
            cause.printStackTrace(new PrintWriter(trace));
            trace.toString().lines().forEach(line -> writeLine(level, "  " + line));
        }
    }

    private static synchronized void writeLine(Level level, String message) {
        String text = CONTROL.matcher(message)
                .replaceAll(
                        control -> "\\\\x%02x".formatted((int) control.group().charAt(0)));
        byte[] line = (TIME.format(OffsetDateTime.now(ZoneId.systemDefault())) + " " + level + " " + text + "\n")
                .getBytes(UTF_8);
        if (!quiet) {
            System.err.writeBytes(line);
        }
        if (file != null) {
            file.writeBytes(line);
        }
        if (syslog != null) {
            syslog.write(level, text);
        }
    }
}
