package dev.headroom.jdbc;

import java.io.IOException;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * What a connection logs in with.
 *
 * @param user null leaves the URL's user
 * @param password null leaves the URL's password, if the user is the URL's too
 */
public record Credentials(@Nullable String user, @Nullable String password) {
    /** Asked for each new connection, on one of the pool's threads, so its answer may change at any time. */
    @FunctionalInterface
    public interface Source {
        Credentials current() throws IOException, SQLException;
    }

    @Override
    public String toString() {
        return "Credentials[user=" + user + "]";
    }
}
