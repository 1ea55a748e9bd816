package dev.headroom.cli.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.headroom.cli.os.Syslog;
import java.io.PrintStream;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;

/** The places that a line is written to. A line is one write, so processes that share a file do not garble it. */
record Outlets(
        boolean standardError,
        @Nullable PrintStream file,
        @Nullable Syslog syslog) {
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("yyyy-MM-dd'T'HH:mm:ss.SSSXXX");

    /** Clients choose names that are logged, and must not be able to forge a line or drive a terminal. */
    private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}&&[^\t]]");

    /** May block. */
    void write(Instant time, Level level, String message) {
        String text = CONTROL.matcher(message)
                .replaceAll(
                        control -> "\\\\x%02x".formatted((int) control.group().charAt(0)));
        byte[] line =
                (TIME.format(time.atZone(ZoneId.systemDefault())) + " " + level + " " + text + "\n").getBytes(UTF_8);
        if (standardError) {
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
