package dev.headroom.wire;

/** The peer sent something after which its connection cannot go on. */
public final class ProtocolException extends RuntimeException {
    private final String code;

    public ProtocolException(String message) {
        this(SqlState.PROTOCOL_VIOLATION, message);
    }

    public ProtocolException(String code, String message) {
        super(message, null, false, false);
        this.code = code;
    }

    public ErrorResponse response() {
        return ErrorResponse.fatal(code, String.valueOf(getMessage()));
    }
}
