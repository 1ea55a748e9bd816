package dev.headroom.doctor.finding;

/**
 * Something that could not be seen.
 *
 * @param settle the grant, flag or URL that would show it
 * @param matters whether the system cannot be called healthy without it
 */
public record Gap(String what, String settle, boolean matters) {}
