package dev.headroom.core.replicas;

/** Why a server gets the reads that may move, or does not. */
public enum ReplicaState {
    SERVING,
    /** It gets only the reads that accept data as old as its own. */
    LAGGING,
    /** It shows commits that the primary does not, as while a synchronous standby holds them up. */
    AHEAD,
    UNREACHABLE,
    NOT_A_STANDBY,
    OTHER_CLUSTER,
    OTHER_TIMELINE,
    OTHER_SETTINGS,
    /** The server does not say how far its WAL has come. */
    NO_POSITIONS,
    /** Nothing has been asked of it, as no pool has a connection to the primary. */
    UNKNOWN
}
