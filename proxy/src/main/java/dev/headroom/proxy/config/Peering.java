package dev.headroom.proxy.config;

import java.time.Duration;
import java.util.Map;

/**
 * The processes that forward cancel requests to each other.
 *
 * @param id this process; zero if it has no peers
 * @param peers by id, in order; this process may be among them
 * @param cancelTimeout how long any cancel request may take to reach a server or a peer; zero waits for ever
 */
public record Peering(int id, Map<Integer, Peer> peers, Duration cancelTimeout) {
    /**
     * Another process.
     *
     * @param host a name, an address, or a socket directory that starts with / or @
     * @param poolSize how many cancel requests may be on their way to it
     */
    public record Peer(int id, String host, int port, int poolSize) {}
}
