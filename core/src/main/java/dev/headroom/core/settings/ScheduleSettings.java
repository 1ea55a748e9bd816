package dev.headroom.core.settings;

import static dev.headroom.core.settings.ValueTypes.duration;
import static dev.headroom.core.settings.ValueTypes.integer;

import java.time.Duration;
import java.util.List;

/** The settings of the JDBC pool's schedule of due work. */
public final class ScheduleSettings {
    public static final Setting<Integer> THREADS = Setting.of(
            "schedule.threads",
            integer(1, 1024),
            "4",
            "How many handlers of due work one process runs at once, whatever the number of tenants.");

    public static final Setting<Duration> POLL_INTERVAL = Setting.of(
            "schedule.poll_interval",
            duration(Duration.ofMillis(10)),
            "1s",
            "How often a process with handlers looks for due work, and so how late work can start.");

    public static final Setting<Duration> CLAIM_TIMEOUT = Setting.of(
            "schedule.claim_timeout",
            duration(Duration.ofSeconds(1)),
            "30s",
            "How long after a process was last heard from its due work passes to another. A running process renews"
                    + " its claims, so a handler may take longer than this.");

    public static final Setting<Duration> RETRY_DELAY = Setting.of(
            "schedule.retry_delay",
            duration(Duration.ofMillis(1)),
            "5s",
            "The pause after due work first fails. It doubles with each further failure, up to an hour or the work's"
                    + " period.");

    public static final List<Setting<?>> ALL = List.of(THREADS, POLL_INTERVAL, CLAIM_TIMEOUT, RETRY_DELAY);

    private ScheduleSettings() {}
}
