package dev.headroom.core.settings;

import java.time.Duration;

/** The settings of the statistics about queries. */
public final class QuerySettings {
    public static final Setting<Long> MAX_MEMORY = Setting.of(
            "queries.max_memory",
            ValueTypes.largeBytes(1 << 20, 1 << 30),
            "16MB",
            "The most memory that the [statistics about queries](queries.md) keep. Past it, the rows with the least hold"
                    + " time are added up as `other`.");

    public static final Setting<Duration> LONG_HOLD = Setting.of(
            "queries.long_hold",
            ValueTypes.duration(Duration.ZERO),
            "10s",
            "A transaction that holds a connection for this long is logged, with its statement and tags. 0 logs none.");

    private QuerySettings() {}
}
