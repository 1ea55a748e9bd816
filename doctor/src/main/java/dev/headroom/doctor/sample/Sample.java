package dev.headroom.doctor.sample;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** One moment. A side is null if it was not looked at, or did not answer. */
public record Sample(
        Instant at, @Nullable PoolerSample pooler, @Nullable ServerSample server) {}
