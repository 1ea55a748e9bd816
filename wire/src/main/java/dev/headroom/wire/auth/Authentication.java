package dev.headroom.wire.auth;

import java.nio.ByteBuffer;

/** The body of an Authentication message: a request code, then data that depends on it. */
final class Authentication {
    static final int OK = 0;
    static final int CLEARTEXT_PASSWORD = 3;
    static final int MD5_PASSWORD = 5;
    static final int SASL = 10;
    static final int SASL_CONTINUE = 11;
    static final int SASL_FINAL = 12;

    private Authentication() {}

    static void requireOneString(byte[] response) throws AuthException {
        if (response.length == 0 || Scram.text(response, 0).indexOf('\0') != response.length - 1) {
            throw AuthException.violation("invalid password packet size");
        }
    }

    static byte[] body(int code, byte[] data) {
        return ByteBuffer.allocate(Integer.BYTES + data.length)
                .putInt(code)
                .put(data)
                .array();
    }
}
