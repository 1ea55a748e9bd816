package dev.headroom.proxy.pool;

import dev.headroom.core.admission.Group;
import dev.headroom.proxy.config.DatabaseRow;
import dev.headroom.proxy.config.Directory;
import dev.headroom.proxy.config.TenantId;
import dev.headroom.proxy.server.ServerLogin;
import java.util.ArrayList;
import java.util.List;

/** The limits on backends that span pools: one for each database, and one for each role on the servers. A replica has its own. */
record ConnectionCaps(Directory directory) {
    List<Group> groupsOf(TenantId tenant, Object login) {
        List<Group> groups = new ArrayList<>();
        String where = tenant.replica() == null ? "" : " on " + tenant.replica();
        DatabaseRow database = directory.database(tenant.database());
        if (database != null && database.maxConnections() > 0) {
            groups.add(new Group(
                    "max_db_connections", "database \"" + tenant.database() + '"' + where, database.maxConnections()));
        }
        String role = ((ServerLogin) login).target().role();
        int limit = directory.userRow(role).maxConnections();
        if (limit > 0) {
            groups.add(new Group("max_user_connections", "user \"" + role + '"' + where, limit));
        }
        return groups;
    }
}
