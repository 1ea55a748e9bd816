package dev.headroom.core.admission;

/** Why a connection is being closed. */
public enum CloseReason {
    /** It went unused for the idle timeout. */
    IDLE,
    /** It reached its lifetime. */
    LIFETIME,
    /** It did not open in time. */
    CONNECT_TIMEOUT,
    /** Its holder found that it no longer works. */
    BROKEN,
    /** Its holder left it in a state that the next one must not see. */
    DIRTY,
    /** The pool is above its size, or above its share of the common cap. */
    SURPLUS,
    /** Its place is needed for a connection with another key. */
    REPLACED,
    /** It predates a call of {@link Pool#retireAll}. */
    RETIRED,
    /** One of its groups is above its limit, or needs the place for another pool or key. */
    GROUP_FULL,
    /** Its pool is paused. */
    PAUSED,
    /** Its tenant was unloaded. */
    UNLOADED,
    /** It was idle while the server turned another connection away. */
    SERVER_FULL,
    /** Admission has been closed. */
    SHUTDOWN
}
