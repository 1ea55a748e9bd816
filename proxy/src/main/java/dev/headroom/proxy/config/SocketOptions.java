package dev.headroom.proxy.config;

import java.time.Duration;

/**
 * The options of TCP sockets on both sides. A zero leaves the operating system's default.
 *
 * @param reusePort for listening sockets
 * @param deferAccept for listening sockets
 * @param bufferBytes for both sending and receiving
 */
public record SocketOptions(
        boolean reusePort,
        boolean deferAccept,
        int bufferBytes,
        boolean keepAlive,
        int keepCount,
        Duration keepIdle,
        Duration keepInterval,
        Duration userTimeout) {}
