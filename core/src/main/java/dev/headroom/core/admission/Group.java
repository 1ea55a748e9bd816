package dev.headroom.core.admission;

/**
 * A cap on connections that may be in several pools. Groups with the same setting and name are the same group.
 *
 * @param setting the setting that {@code limit} came from, for refusals to name
 * @param name how refusals speak of it, such as {@code user "alice"}
 */
public record Group(String setting, String name, int limit) {}
