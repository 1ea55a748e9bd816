package dev.headroom.sql;

/** What a text does to the transaction block. */
public enum Control {
    NONE,
    /** Holds no statement. */
    EMPTY,
    /** Only a BEGIN, of a form that cannot fail. */
    LONE_BEGIN,
    LONE_START_TRANSACTION,
    LONE_COMMIT,
    LONE_ROLLBACK,
    /** Starts with something that a failed transaction accepts, and is more than a plain COMMIT or ROLLBACK. */
    EXITS_FIRST;

    public boolean isLoneBegin() {
        return this == LONE_BEGIN || this == LONE_START_TRANSACTION;
    }

    public boolean isLoneEnd() {
        return this == LONE_COMMIT || this == LONE_ROLLBACK;
    }
}
