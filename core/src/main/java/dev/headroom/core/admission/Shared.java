package dev.headroom.core.admission;

/** What all pools of one {@link Admission} have in common. */
record Shared(CommonCap cap, Groups groups, Alarms alarms) {}
