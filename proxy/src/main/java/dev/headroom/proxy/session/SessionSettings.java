package dev.headroom.proxy.session;

import static java.time.temporal.ChronoUnit.DAYS;
import static java.time.temporal.ChronoUnit.HOURS;
import static java.time.temporal.ChronoUnit.MILLIS;
import static java.time.temporal.ChronoUnit.MINUTES;
import static java.time.temporal.ChronoUnit.SECONDS;

import dev.headroom.proxy.server.Interned;
import dev.headroom.sql.Effects;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.SqlState;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The settings that a session has changed from the server's defaults: raw values, in the server's encoding, by
 * lower-case name. Immutable and interned.
 *
 * <p>They are in the order in which they can be made: the role comes last, since it may take privileges away.
 */
final class SessionSettings {
    /** One SELECT reads or restores them all, and PostgreSQL allows it 1,664 columns. */
    private static final int MAX_COUNT = 1000;

    /** They are sent again whenever their client changes backends. */
    private static final int MAX_BYTES = 16 << 20;

    private static final int BYTES_PER_SETTING = 160;

    static final List<String> IDENTITY = List.of("session_authorization", "role");

    private static final Comparator<String> ORDER =
            Comparator.<String>comparingInt(IDENTITY::indexOf).thenComparing(Comparator.naturalOrder());

    static final String IDLE_TIMEOUT = "idle_session_timeout";

    private static final Pattern SHOWN_TIME = Pattern.compile("(\\d{1,10})(|ms|s|min|h|d)");
    private static final Map<String, ChronoUnit> TIME_UNITS =
            Map.of("s", SECONDS, "min", MINUTES, "h", HOURS, "d", DAYS);

    static final SessionSettings DEFAULTS = of(Map.of());

    private static final Pattern PLANNER_SETTING = Pattern.compile("enable_\\w+|\\w+_cost|jit|plan_cache_mode");

    private final Map<String, String> values;
    private final Set<String> customNames;
    private final Object parsing;
    private final Object planning;
    private final Duration idleTimeout;
    private final boolean hindersOwnStatements;
    private final long bytes;

    private SessionSettings(Map<String, String> values, Set<String> defined) {
        customNames = Stream.concat(
                        defined.stream().limit(MAX_COUNT),
                        values.keySet().stream().filter(Effects::isCustom))
                .collect(Collectors.toUnmodifiableSet());
        this.values = Collections.unmodifiableMap(values);
        Map<String, String> relevant = new TreeMap<>(values);
        // PostgreSQL itself reads a statement again under another path or role. Keeping them apart saves it the work.
        relevant.keySet().removeIf(name -> !Effects.PARSING_SETTINGS.contains(name) && !name.equals("search_path"));
        parsing = Interned.of(relevant);
        Map<String, String> planner = new TreeMap<>(values);
        planner.keySet().removeIf(name -> !PLANNER_SETTING.matcher(name).matches());
        planning = Interned.of(List.of(
                parsing,
                planner,
                IDENTITY.stream().map(name -> values.getOrDefault(name, "")).toList()));
        bytes = bytesOf(values) + (long) BYTES_PER_SETTING * customNames.size();
        idleTimeout = durationOf(IDLE_TIMEOUT);
        hindersOwnStatements = hasTightTimeout() || "on".equals(values.get("default_transaction_deferrable"));
    }

    static SessionSettings of(Map<String, String> values) {
        return of(values, Set.of());
    }

    private static SessionSettings of(Map<String, String> values, Set<String> defined) {
        Map<String, String> ordered = new TreeMap<>(ORDER);
        ordered.putAll(values);
        return Interned.of(new SessionSettings(ordered, defined));
    }

    /** Other values. A custom setting that loses its value still exists. */
    SessionSettings withValues(Map<String, String> others) {
        return of(others, customNames);
    }

    /** The same, in a session where these custom settings exist too. */
    SessionSettings defining(Set<String> names) {
        if (customNames.containsAll(names)) {
            return this;
        }
        Set<String> all = new HashSet<>(customNames);
        all.addAll(names);
        return of(values, all);
    }

    /** Those that exist in the session, with a value or without. See {@link DefinedSettings}. */
    Set<String> customNames() {
        return customNames;
    }

    /** Roughly the memory that they take. */
    static long bytesOf(Map<String, String> values) {
        return values.entrySet().stream()
                .mapToLong(setting -> (long) BYTES_PER_SETTING
                        + setting.getKey().length()
                        + setting.getValue().length())
                .sum();
    }

    long bytes() {
        return bytes;
    }

    /** Why no client may have these, or null if one may. */
    @Nullable
    ErrorResponse excess() {
        return values.size() <= MAX_COUNT && bytes <= MAX_BYTES
                ? null
                : ErrorResponse.fatal(
                        SqlState.PROGRAM_LIMIT_EXCEEDED,
                        "a client may change at most %d settings, of %d MB together"
                                .formatted(MAX_COUNT, MAX_BYTES >> 20));
    }

    static boolean changesIdentity(Map<String, String> values) {
        return IDENTITY.stream().anyMatch(values::containsKey);
    }

    /** Whether the RESET of one setting, or of all if that is null, resets another. */
    static boolean isResetBy(@Nullable String reset, String name) {
        return reset == null
                ? !IDENTITY.contains(name)
                : reset.equals(name) || (reset.equals("session_authorization") && name.equals("role"));
    }

    Map<String, String> values() {
        return values;
    }

    SessionSettings without(Set<String> names) {
        Map<String, String> left = new HashMap<>(values);
        return left.keySet().removeAll(names) ? of(left) : this;
    }

    /** With one layer of defaults exchanged for another. Values that were laid over the first stay. */
    SessionSettings rebased(SessionSettings from, SessionSettings to) {
        Map<String, String> next = new HashMap<>(values);
        from.values.forEach(next::remove);
        to.values.forEach(next::putIfAbsent);
        return withValues(next);
    }

    /** Identical for settings under which a statement's text means the same. */
    Object parsing() {
        return parsing;
    }

    /** The same, and under which the same schemas may be used. */
    Object planning() {
        return planning;
    }

    /** Whether a time limit is so short that it could stop one of the pooler's own statements. */
    boolean hasTightTimeout() {
        return isUnderASecond("statement_timeout") || isUnderASecond("transaction_timeout");
    }

    /** Whether one of the pooler's statements could be stopped, or made to wait, unless it sets these aside first. */
    boolean hindersOwnStatements() {
        return hindersOwnStatements;
    }

    /** Whether the server would close a backend with these settings while it waits in the pool. */
    boolean endsIdleSessions() {
        return !idleTimeout.isZero();
    }

    /** Zero for none. */
    Duration idleTimeout() {
        return idleTimeout;
    }

    private boolean isUnderASecond(String name) {
        Duration limit = durationOf(name);
        return !limit.isZero() && limit.toSeconds() == 0;
    }

    /** Of a value as PostgreSQL shows it. Zero if there is none. */
    private Duration durationOf(String name) {
        Matcher shown = SHOWN_TIME.matcher(values.getOrDefault(name, ""));
        return shown.matches()
                ? Duration.of(Long.parseLong(shown.group(1)), TIME_UNITS.getOrDefault(shown.group(2), MILLIS))
                : Duration.ZERO;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof SessionSettings settings
                && values.equals(settings.values)
                && customNames.equals(settings.customNames);
    }

    @Override
    public int hashCode() {
        return 31 * values.hashCode() + customNames.hashCode();
    }
}
