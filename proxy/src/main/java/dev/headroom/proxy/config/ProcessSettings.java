package dev.headroom.proxy.config;

import static dev.headroom.proxy.config.SettingGroup.FILE;
import static dev.headroom.proxy.config.SettingGroup.NAME;

import dev.headroom.core.settings.InvalidValue;
import dev.headroom.core.settings.Setting;
import dev.headroom.core.settings.Settings;
import dev.headroom.core.settings.ValueType;
import dev.headroom.core.settings.ValueType.Form;
import dev.headroom.core.settings.ValueTypes;
import java.time.Duration;
import java.util.Locale;
import java.util.Set;

/** The process and its log. */
final class ProcessSettings {
    static final SettingGroup KEYS = new SettingGroup();

    private static final ValueType<String> FACILITIES = new ValueType<>(
            Form.PLAIN, "auth, authpriv, daemon, user, or local0 to local7", ProcessSettings::facility, name -> name);

    private static final Setting<String> PID_FILE =
            KEYS.add(SettingGroup.key("pidfile", FILE, null, "Holds the process id while the proxy runs.")
                    .fixed());
    private static final Setting<String> USER = KEYS.add(
            SettingGroup.key("user", NAME, null, "The operating system's user to run as, when started by root.")
                    .fixed());
    private static final Setting<Duration> SHUTDOWN_TIMEOUT = KEYS.add(Setting.of(
                    "proxy.shutdown_timeout",
                    SettingGroup.TIME,
                    "25s",
                    "How long a shutdown waits before it closes what is still open. 0 waits for ever.")
            .inIni(null, "0"));
    private static final Setting<String> LOG_FILE =
            KEYS.add("logfile", FILE, null, "The log is appended to this file, which each reload opens again.");
    private static final Setting<LogOptions.Format> LOG_FORMAT = KEYS.add(Setting.of(
            "proxy.log_format",
            ValueTypes.oneOf(LogOptions.Format.class, '_'),
            "text",
            "With `json`, each line of the log is [one JSON object](operations.md#logs)."));

    private static final Setting<Boolean> SYSLOG = KEYS.flag("syslog", false, "Sends the log to syslog.");
    private static final Setting<String> IDENT =
            KEYS.add(SettingGroup.key("syslog_ident", NAME, "headroom", "The program's name in syslog.")
                    .inIni("syslog_ident", "pgbouncer"));
    private static final Setting<String> FACILITY =
            KEYS.add("syslog_facility", FACILITIES, "daemon", "The facility in syslog.");
    private static final Setting<Integer> VERBOSE = KEYS.add(
            "verbose",
            SettingGroup.COUNT,
            "0",
            "1 adds debug lines to the log, 2 trace lines, and 3 those of the libraries.");
    private static final Setting<Boolean> CONNECTIONS =
            KEYS.add(SettingGroup.flag("log_connections", false, true, "Logs each login."));
    private static final Setting<Boolean> DISCONNECTIONS = KEYS.add(
            SettingGroup.flag("log_disconnections", false, true, "Logs each closed connection, with the reason."));
    private static final Setting<Boolean> ERRORS =
            KEYS.flag("log_pooler_errors", true, "Logs the errors that the proxy itself sends to clients.");
    private static final Setting<Boolean> STATS =
            KEYS.add(SettingGroup.flag("log_stats", false, true, "Logs the averages of each `stats_period`."));
    private static final Setting<Duration> STATS_PERIOD = KEYS.add(SettingGroup.key(
                    "stats_period",
                    ValueTypes.duration(Duration.ofSeconds(1)),
                    "1m",
                    "The period over which the console's averages are taken.")
            .inIni("stats_period", "60", ValueTypes.seconds(Duration.ofSeconds(1))));

    private static final Setting<Duration> AUTODB_IDLE_TIMEOUT = KEYS.time(
            "autodb_idle_timeout",
            3600,
            "How long the console remembers an unused database that is not listed by name. 0 is for ever.");

    private static final Setting<Duration> POOL_IDLE_TIMEOUT = KEYS.time(
            "pool_idle_timeout",
            0,
            "How long the console lists the pool of a database and a role that has no client and no backend. 0 is for ever.");

    private ProcessSettings() {}

    static ConsoleOptions console(Settings settings) {
        return new ConsoleOptions(
                Set.copyOf(settings.get(AuthSettings.ADMINS)),
                Set.copyOf(settings.get(AuthSettings.STATS_USERS)),
                settings.get(STATS_PERIOD),
                settings.get(AUTODB_IDLE_TIMEOUT),
                settings.get(POOL_IDLE_TIMEOUT),
                settings.get(ClientSettings.DATABASE_CAP));
    }

    private static String facility(String text) {
        if (!text.matches("(?i)auth|authpriv|daemon|user|local[0-7]")) {
            throw new InvalidValue();
        }
        return text.toLowerCase(Locale.ROOT);
    }

    static ProcessOptions process(Settings settings) {
        return new ProcessOptions(
                FilePaths.of(settings, PID_FILE), settings.find(USER).orElse(null), settings.get(SHUTDOWN_TIMEOUT));
    }

    static LogOptions log(Settings settings) {
        return new LogOptions(
                FilePaths.of(settings, LOG_FILE),
                settings.get(LOG_FORMAT),
                settings.get(SYSLOG),
                settings.get(IDENT),
                settings.get(FACILITY),
                settings.get(VERBOSE),
                settings.get(CONNECTIONS),
                settings.get(DISCONNECTIONS),
                settings.get(ERRORS),
                settings.get(STATS));
    }
}
