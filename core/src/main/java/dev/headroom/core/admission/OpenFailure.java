package dev.headroom.core.admission;

/** Why a connection did not open, which decides whether its waiters go on waiting. */
public enum OpenFailure {
    /** The server's own "too many connections". Waiters keep waiting. */
    SERVER_FULL,
    /** The server is down, starting or out of reach. Waiters keep waiting. */
    UNREACHABLE,
    /** Trying again cannot help, as with a bad password. Waiters with the same key are refused at once. */
    REJECTED;

    /** What it means that a login ended in this SQLSTATE. */
    public static OpenFailure of(String sqlState) {
        if (sqlState.equals("53300")) {
            return SERVER_FULL;
        }
        boolean passing = sqlState.startsWith("08") || sqlState.startsWith("53") || sqlState.startsWith("57");
        return passing ? UNREACHABLE : REJECTED;
    }
}
