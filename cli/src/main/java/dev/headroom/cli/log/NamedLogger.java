package dev.headroom.cli.log;

import dev.headroom.core.report.LogFields;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Marker;
import org.slf4j.event.Level;
import org.slf4j.helpers.LegacyAbstractLogger;
import org.slf4j.helpers.MessageFormatter;

/** Verbosity 1 adds Headroom's debug lines, 2 its trace lines, and 3 the debug lines of libraries. */
final class NamedLogger extends LegacyAbstractLogger {
    private final boolean own;

    NamedLogger(String name) {
        this.name = name;
        own = name.startsWith("dev.headroom.");
    }

    @Override
    public boolean isTraceEnabled() {
        return own && Log.verbosity() >= 2;
    }

    @Override
    public boolean isDebugEnabled() {
        return Log.verbosity() >= (own ? 1 : 3);
    }

    @Override
    public boolean isInfoEnabled() {
        return true;
    }

    @Override
    public boolean isWarnEnabled() {
        return true;
    }

    @Override
    public boolean isErrorEnabled() {
        return true;
    }

    @Override
    protected String getFullyQualifiedCallerName() {
        return NamedLogger.class.getName();
    }

    @Override
    protected void handleNormalizedLoggingCall(
            Level level,
            @Nullable Marker marker,
            String pattern,
            Object @Nullable [] arguments,
            @Nullable Throwable cause) {
        Map<String, Object> fields =
                arguments != null && arguments.length == 1 && arguments[0] instanceof LogFields parts
                        ? parts.fields()
                        : Map.of();
        Log.write(level, String.valueOf(MessageFormatter.basicArrayFormat(pattern, arguments)), fields, cause);
    }
}
