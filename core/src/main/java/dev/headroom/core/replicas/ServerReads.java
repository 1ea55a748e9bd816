package dev.headroom.core.replicas;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One server's part in the reads of its list of hosts.
 *
 * @param detail says more about the state, or is empty
 * @param lag null for the primary, and where it is not known
 * @param reads since the start
 * @param share of the reads of about the last ten seconds, from 0 to 1
 */
public record ServerReads(
        String server,
        Role role,
        ReplicaState state,
        String detail,
        @Nullable Duration lag,
        long reads,
        double share) {
    public enum Role {
        PRIMARY,
        REPLICA,
        UNKNOWN
    }
}
