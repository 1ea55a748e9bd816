package dev.headroom.core.replicas;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What to make of an error that a replica gave for a read. */
public final class StandbyErrors {
    /** The classes of SQLSTATE for faults in the data, and for a function's own exceptions. */
    private static final Set<String> OF_THE_DATA = Set.of("21", "22", "P0");

    /** A cancel and the time limits. A second try would undo those. */
    private static final Set<String> MEANT = Set.of("57014", "55P03");

    private static final Set<String> CONFLICTS = Set.of("40001", "40P01");
    private static final Set<String> NOT_ALLOWED = Set.of("0A000", "25006", "55000");

    private StandbyErrors() {}

    /** Whether the primary might answer otherwise, so that the read has to go there. */
    public static boolean callsForPrimary(@Nullable String sqlState) {
        return sqlState == null
                || sqlState.length() < 2
                || !(MEANT.contains(sqlState) || OF_THE_DATA.contains(sqlState.substring(0, 2)));
    }

    /** Whether the same statement is likely to fail there again. A quick one meets a conflict with recovery only by chance. */
    public static boolean isLikelyAgain(@Nullable String sqlState, Read read) {
        return sqlState != null && (NOT_ALLOWED.contains(sqlState) || (read.slow() && CONFLICTS.contains(sqlState)));
    }
}
