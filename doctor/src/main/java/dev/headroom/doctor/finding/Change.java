package dev.headroom.doctor.finding;

/**
 * A setting to change.
 *
 * @param setting its name where it is set
 * @param line what to write or run, such as {@code default_pool_size = 30}
 * @param place where, such as {@code pgbouncer.ini, [pgbouncer]}
 * @param adds the most connections that it adds to the server's total; negative if it frees some
 * @param effect that in a sentence, with whether they fit
 */
public record Change(String setting, String value, String line, String place, int adds, String effect) {}
