package dev.headroom.cli.log;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import dev.headroom.proxy.config.LogOptions;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.slf4j.event.Level;

/**
 * One thing that is logged.
 *
 * @param fields its parts, which only JSON shows apart from the message
 */
record LogEntry(Instant time, Level level, String message, Map<String, Object> fields) {
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("yyyy-MM-dd'T'HH:mm:ss.SSSXXX");

    /** Clients choose names that are logged, and must not be able to forge a line or drive a terminal. */
    private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}&&[^\t]]");

    /** Loaded only by a log that needs it. */
    private static final class Json {
        static final Gson GSON = new GsonBuilder().disableHtmlEscaping().create();
    }

    /** Another entry of the same moment. */
    LogEntry beside(Level otherLevel, String otherMessage) {
        return new LogEntry(time, otherLevel, otherMessage, Map.of());
    }

    /** With its line break. */
    String line(LogOptions.Format format) {
        return (format == LogOptions.Format.JSON ? "" : timestamp() + " " + level + " ") + body(format) + "\n";
    }

    /** For syslog, which adds a time and a level of its own. */
    String body(LogOptions.Format format) {
        if (format == LogOptions.Format.TEXT) {
            return escape(message, "\\\\x%02x");
        }
        Map<String, Object> object = new LinkedHashMap<>();
        object.put("time", timestamp());
        object.put("level", level.name());
        object.put("message", message);
        object.putAll(fields);
        return escape(Json.GSON.toJson(object), "\\\\u%04x");
    }

    private static String escape(String text, String form) {
        return CONTROL.matcher(text)
                .replaceAll(control -> form.formatted((int) control.group().charAt(0)));
    }

    private String timestamp() {
        return TIME.format(time.atZone(ZoneId.systemDefault()));
    }
}
