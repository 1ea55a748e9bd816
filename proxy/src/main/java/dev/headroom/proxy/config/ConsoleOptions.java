package dev.headroom.proxy.config;

import java.time.Duration;
import java.util.Set;

/**
 * Who may use the console.
 *
 * @param admins may run every command
 * @param statsUsers may run SHOW
 * @param statsPeriod how often averages are worked out, and logged
 */
public record ConsoleOptions(Set<String> admins, Set<String> statsUsers, Duration statsPeriod) {}
