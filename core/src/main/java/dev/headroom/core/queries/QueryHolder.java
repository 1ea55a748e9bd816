package dev.headroom.core.queries;

import java.time.Duration;
import java.util.List;

/**
 * A borrower that holds a connection, at one moment.
 *
 * @param pid of its backend on the server
 * @param thread the name of the one that first used it
 * @param query the statement that it is running, or else the last that it ran
 */
public record QueryHolder(
        String tenant,
        int pid,
        String application,
        String thread,
        boolean running,
        Duration held,
        Query query,
        List<String> tags) {}
