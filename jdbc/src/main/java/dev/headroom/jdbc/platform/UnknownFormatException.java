package dev.headroom.jdbc.platform;

import java.sql.SQLNonTransientException;

/** A table of the platform database is in a format that this version does not know. It was neither read nor changed. */
public final class UnknownFormatException extends SQLNonTransientException {
    /** object_not_in_prerequisite_state */
    private static final String SQL_STATE = "55000";

    UnknownFormatException(String table, int found, int known) {
        super(
                table + " is in format " + found + ", and this version of Headroom knows format " + known
                        + (found > known ? "; upgrade Headroom" : ""),
                SQL_STATE);
    }
}
