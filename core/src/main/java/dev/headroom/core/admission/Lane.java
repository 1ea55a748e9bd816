package dev.headroom.core.admission;

/** Decides who waits when a pool is short. It never changes what a statement does. */
public enum Lane {
    /** Never holds the write reserve. */
    READ,
    /** Draws on the whole pool. */
    WRITE
}
