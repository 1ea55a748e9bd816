package dev.headroom.doctor.trace;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The libraries whose checkout spans are known, each with the setting that sizes its pool. */
public enum Instrumentation {
    HEADROOM("tenancy.databases.max_connections, or tenancy.default_tenant.max_connections"),
    HIKARI("HikariCP's maximumPoolSize"),
    DATA_SOURCE("the DataSource's largest size"),
    NODE_POSTGRES("max in the options of pg.Pool"),
    PRISMA("connection_limit in Prisma's URL"),
    PGX("pool_max_conns in pgx's URL"),
    SQLALCHEMY("SQLAlchemy's pool_size"),
    NAMED("the application's pool size");

    /** The JDBC pool makes this span only when a borrower waits. */
    public static final String HEADROOM_SPAN = "headroom.checkout";

    private final String setting;

    Instrumentation(String setting) {
        this.setting = setting;
    }

    public String setting() {
        return setting;
    }

    /** Null if it is no checkout span. */
    static @Nullable Instrumentation of(String scope, String span, Set<String> named) {
        return switch (span) {
            case HEADROOM_SPAN -> HEADROOM;
            case "HikariDataSource.getConnection" -> HIKARI;
            case "pg-pool.connect" -> NODE_POSTGRES;
            case "prisma:engine:connection" -> PRISMA;
            case "pool.acquire" -> scope.contains("otelpgx") ? PGX : named(span, named);
            case "connect" -> scope.contains("sqlalchemy") ? SQLALCHEMY : named(span, named);
            default ->
                scope.equals("io.opentelemetry.jdbc") && span.endsWith(".getConnection")
                        ? DATA_SOURCE
                        : named(span, named);
        };
    }

    private static @Nullable Instrumentation named(String span, Set<String> named) {
        return named.contains(span) ? NAMED : null;
    }
}
