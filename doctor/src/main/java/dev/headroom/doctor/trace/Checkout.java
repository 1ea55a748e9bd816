package dev.headroom.doctor.trace;

import dev.headroom.doctor.finding.Trend;
import dev.headroom.doctor.finding.Trend.Part;
import java.time.Duration;
import java.util.List;

/**
 * The time that one service's requests spent getting connections.
 *
 * @param timeline equal slices of the trend's span
 */
public record Checkout(
        String service, Instrumentation library, Part whole, Duration longest, Trend trend, List<Part> timeline) {}
