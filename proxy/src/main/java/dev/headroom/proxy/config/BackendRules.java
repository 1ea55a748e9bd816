package dev.headroom.proxy.config;

import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What holds for all backends.
 *
 * @param resetQuery run when a session-mode client leaves; ahead of the proxy's own reset; empty for none
 * @param resetAlways run it at each release in the other modes too
 * @param trackedParameters those that a client keeps even then, in lower case
 * @param checkQuery run on a backend that has been idle for {@code checkDelay}; null for no check, and may be empty
 * @param fastClose close an outdated session-mode backend between transactions, and its client with it
 * @param loginRetry the pause after the server has rejected a login
 */
public record BackendRules(
        String resetQuery,
        boolean resetAlways,
        Set<String> trackedParameters,
        @Nullable String checkQuery,
        Duration checkDelay,
        boolean fastClose,
        Duration loginRetry,
        boolean sharePlans,
        boolean deferTransactions) {}
