package dev.headroom.jdbc;

import dev.headroom.core.admission.Refusal;
import java.sql.SQLTransientConnectionException;
import org.jspecify.annotations.Nullable;

/** No connection came free in time, or the queue was full. The server is up, and nothing has run: retry shortly. */
public final class PoolSaturatedException extends SQLTransientConnectionException {
    /** How the message starts. Unlike the rest, it is fit to show to the application's own users. */
    public static final String SUMMARY = Refusal.MESSAGE;

    private final String detail;

    public PoolSaturatedException(String detail, @Nullable Throwable cause) {
        super(SUMMARY + ": " + detail, "53300", cause);
        this.detail = detail;
    }

    /** Names the tenant, the limit that was hit, the pool's counts and the setting to change. */
    public String detail() {
        return detail;
    }
}
