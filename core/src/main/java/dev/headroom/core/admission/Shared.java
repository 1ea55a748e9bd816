package dev.headroom.core.admission;

import org.jspecify.annotations.Nullable;

/** What all pools of one {@link Admission} have in common. */
record Shared(
        CommonCap cap,
        Groups groups,
        Alarms alarms,
        @Nullable Budget budget) {}
