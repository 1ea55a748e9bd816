package dev.headroom.wire.auth;

/** An exchange has failed and cannot go on. The message holds no secret and nothing that the peer sent. */
public final class AuthException extends Exception {
    private final boolean protocolViolation;

    private AuthException(String message, boolean protocolViolation) {
        super(message, null, false, false);
        this.protocolViolation = protocolViolation;
    }

    static AuthException refused(String message) {
        return new AuthException(message, false);
    }

    static AuthException violation(String message) {
        return new AuthException(message, true);
    }

    /** One wording for every cause, so that a client cannot tell which users exist. */
    static AuthException wrongPassword(String user) {
        return refused("password authentication failed for user \"" + user + "\"");
    }

    /** True for a malformed or misplaced message (SQLSTATE 08P01), false for credentials that do not work (28P01). */
    public boolean isProtocolViolation() {
        return protocolViolation;
    }
}
