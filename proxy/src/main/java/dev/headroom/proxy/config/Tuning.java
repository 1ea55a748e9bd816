package dev.headroom.proxy.config;

/**
 * Forces paths that otherwise need heavy load, so that tests and benchmarks can reach them.
 *
 * @param spreadAlways every tenant's clients are dealt out over all loops
 * @param batchAlways every read that is safe to batch is batched, whatever its record, and a plan is shared from its second run
 */
public record Tuning(boolean spreadAlways, boolean batchAlways) {
    public static final Tuning ADAPTIVE = new Tuning(false, false);

    /** A test of a whole process forces both with {@code -Dheadroom.forcePaths=true}. */
    public static Tuning ofProcess() {
        boolean forced = Boolean.getBoolean("headroom.forcePaths");
        return new Tuning(forced, forced);
    }
}
