package dev.headroom.core.settings;

import java.util.List;

/** The settings that only the JDBC pool acts on. The proxy accepts them, and says that they have no effect there. */
public final class JdbcSettings {
    private static final ValueType<Integer> SIZE = ValueTypes.integer(1, PoolSettings.MOST_CONNECTIONS);

    public static final Setting<Integer> PLATFORM_SIZE = Setting.of(
            "database.platform_max_connections",
            SIZE,
            "32",
            "The size of the platform pool, which serves the tenant registry and the schedule. It always connects"
                    + " straight to PostgreSQL.");

    public static final Setting<DatabaseUrl> POOLER_URL =
            Setting.of("database.pooler.url", DatabaseUrl.TYPE, null, "A pooler that tenant pools connect through.");

    public static final Setting<Integer> POOLER_TENANT_SIZE = Setting.of(
            "database.pooler.max_connections_per_tenant",
            SIZE,
            "2",
            "The size of each named tenant's pool behind `database.pooler.url`.");

    public static final List<Setting<?>> OWN = List.of(PLATFORM_SIZE, POOLER_URL, POOLER_TENANT_SIZE);

    /** All that the JDBC pool reads. */
    public static final Schema SCHEMA = PoolSettings.SCHEMA.plus(OWN.toArray(Setting<?>[]::new));

    private JdbcSettings() {}
}
