package dev.headroom.cli.log;

import dev.headroom.cli.os.Syslog;
import dev.headroom.proxy.config.LogOptions;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;

/** The places that a line is written to. A line is one write, so processes that share a file do not garble it. */
record LogDestinations(
        boolean standardError,
        @Nullable LogStream file,
        @Nullable Syslog syslog,
        LogOptions.Format format) {
    private static final LogStream STANDARD_ERROR =
            new LogStream("standard error", new FileOutputStream(FileDescriptor.err));

    /** May block. One that begins to fail is reported to the others. */
    void write(LogEntry entry) {
        String line = entry.line(format);
        List<String> complaints = new ArrayList<>();
        for (LogStream stream : Arrays.asList(standardError ? STANDARD_ERROR : null, file)) {
            String complaint = stream == null
                    ? null
                    : stream.write(line, gap -> entry.beside(Level.WARN, gap).line(format));
            if (complaint != null) {
                complaints.add(complaint);
            }
        }
        if (syslog != null) {
            syslog.write(entry.level(), entry.body(format));
        }
        for (String complaint : complaints) {
            // Even a quiet process says this on standard error. The stream that failed does not count it as lost.
            new LogDestinations(
                            !STANDARD_ERROR.isFailing(), file != null && file.isFailing() ? null : file, syslog, format)
                    .write(entry.beside(Level.ERROR, complaint));
        }
    }
}
