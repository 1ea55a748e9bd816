package dev.headroom.jdbc;

import dev.headroom.core.settings.Excerpt;
import dev.headroom.core.settings.ValueTypes;
import java.sql.SQLNonTransientException;

/** There is no tenant of this name. */
public final class UnknownTenantException extends SQLNonTransientException {
    private final String tenant;

    public UnknownTenantException(String tenant) {
        // The name may come straight from a request, and the message may go straight to a log.
        super("there is no tenant " + ValueTypes.quote(Excerpt.of(tenant)), "3D000");
        this.tenant = tenant;
    }

    public String tenant() {
        return tenant;
    }
}
