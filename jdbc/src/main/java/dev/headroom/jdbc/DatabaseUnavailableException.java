package dev.headroom.jdbc;

import java.sql.SQLTransientConnectionException;
import org.jspecify.annotations.Nullable;

/** The server was down or out of reach until the deadline. The cause, if any, is the last connect's failure. */
public final class DatabaseUnavailableException extends SQLTransientConnectionException {
    public DatabaseUnavailableException(String detail, @Nullable Throwable cause) {
        super(detail, "08001", cause);
    }
}
