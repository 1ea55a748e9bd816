package dev.headroom.planner;

/**
 * Something in the configuration that will hurt, or may.
 *
 * @param id a name for programs
 * @param certain whether it breaks requests as things stand, which fails the plan
 */
public record Mistake(String id, boolean certain, String what, String fix) {}
