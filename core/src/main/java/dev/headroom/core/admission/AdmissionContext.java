package dev.headroom.core.admission;

import dev.headroom.core.running.RunningLimits;
import org.jspecify.annotations.Nullable;

/** What all pools of one {@link Admission} have in common. */
record AdmissionContext(
        CommonCap cap,
        Groups groups,
        DueTimes dueTimes,
        RunningLimits running,
        @Nullable Budget budget) {}
