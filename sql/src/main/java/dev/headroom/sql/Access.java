package dev.headroom.sql;

/** Whether a run of statements only reads. {@link #then} folds them one by one. */
public enum Access {
    /** No statement yet. */
    NONE,
    READ,
    WRITE,
    /** A BEGIN that SET TRANSACTION READ ONLY may still follow. */
    BEGIN,
    SET_READ_ONLY,
    READ_ONLY_TRANSACTION,
    END;

    public Access then(Access next) {
        if (next == NONE) {
            return this;
        }
        return switch (this) {
            case NONE, READ -> next;
            case BEGIN -> next == SET_READ_ONLY ? READ_ONLY_TRANSACTION : WRITE;
            case READ_ONLY_TRANSACTION -> next == END ? READ : this;
            case WRITE, SET_READ_ONLY, END -> WRITE;
        };
    }

    public boolean isRead() {
        return this == READ || this == READ_ONLY_TRANSACTION;
    }
}
