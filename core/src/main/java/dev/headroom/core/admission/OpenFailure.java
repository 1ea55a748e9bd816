package dev.headroom.core.admission;

/** Why a connection did not open, which decides whether its waiters go on waiting. */
public enum OpenFailure {
    /** The server's own "too many connections". Waiters keep waiting. */
    SERVER_FULL,
    /** The server is down, starting or out of reach. Waiters keep waiting. */
    UNREACHABLE,
    /** Trying again cannot help, as with a bad password. Waiters with the same key are refused at once. */
    REJECTED
}
