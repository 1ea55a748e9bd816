package dev.headroom.cli.os;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jna.Memory;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.event.Level;

/** The system's log. A process has one identity there, so the latest of these decides it. */
public final class Syslog {
    private static final int LOG_PID = 1;

    /** The C library keeps the pointer, and does not copy the text. */
    private static final Map<String, Memory> IDENTS = new ConcurrentHashMap<>();

    private final Libc libc = Libc.load();

    /** @param facility as syslog.conf spells it */
    public Syslog(String ident, String facility) throws IOException {
        libc.openlog(IDENTS.computeIfAbsent(ident, Syslog::inC), LOG_PID, code(facility) << 3);
    }

    private static Memory inC(String text) {
        Memory memory = new Memory(text.getBytes(UTF_8).length + 1L);
        memory.setString(0, text, UTF_8.name());
        return memory;
    }

    private static int code(String facility) {
        return switch (facility) {
            case "user" -> 1;
            case "daemon" -> 3;
            case "auth" -> 4;
            case "authpriv" -> 10;
            default -> 16 + Integer.parseInt(facility.substring("local".length()));
        };
    }

    public void write(Level level, String line) {
        int priority = switch (level) {
            case ERROR -> 3;
            case WARN -> 4;
            case INFO -> 6;
            case DEBUG, TRACE -> 7;
        };
        libc.syslog(priority, "%s", line);
    }
}
