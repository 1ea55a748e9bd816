package dev.headroom.proxy.relay;

/**
 * Forces paths that otherwise need heavy load, so that tests and benchmarks can reach them.
 *
 * @param spreadAlways every tenant's clients are dealt out over all loops
 */
public record Tuning(boolean spreadAlways) {
    public static final Tuning ADAPTIVE = new Tuning(false);
}
