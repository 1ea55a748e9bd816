package dev.headroom.proxy.console;

import java.util.Objects;

/** Monitoring picks the columns that it expects by the first number in a version, so that number is PgBouncer's. */
public final class Version {
    /** The release whose console this one matches. */
    static final String PGBOUNCER = "1.25.2";

    private Version() {}

    public static String line() {
        String own = Version.class.getPackage().getImplementationVersion();
        return "PgBouncer " + PGBOUNCER + " compatible, headroom " + Objects.requireNonNullElse(own, "(not packaged)");
    }
}
