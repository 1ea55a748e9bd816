package dev.headroom.planner;

import org.jspecify.annotations.Nullable;

/**
 * A figure solved backwards. Each holds with everything else left as it is.
 *
 * @param id a name for programs
 * @param value null if no value would do
 */
public record Solution(String id, String setting, @Nullable Long value, String remark) {}
