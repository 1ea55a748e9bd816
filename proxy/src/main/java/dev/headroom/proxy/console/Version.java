package dev.headroom.proxy.console;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Monitoring picks the columns that it expects by the first number in a version, so that number is PgBouncer's. */
public final class Version {
    /** The release whose console this one matches. */
    static final String PGBOUNCER = "1.25.2";

    private Version() {}

    /** Null outside a jar. */
    public static @Nullable String own() {
        return Version.class.getPackage().getImplementationVersion();
    }

    public static String line() {
        return "PgBouncer " + PGBOUNCER + " compatible, headroom "
                + Objects.requireNonNullElse(own(), "(not packaged)");
    }
}
