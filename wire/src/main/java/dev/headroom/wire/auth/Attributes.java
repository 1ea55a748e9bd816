package dev.headroom.wire.auth;

import java.util.Base64;

/** Reads a SCRAM message's comma-separated attributes from left to right. */
final class Attributes {
    private final String message;
    private int position;

    Attributes(String message) throws AuthException {
        if (message.indexOf('\0') >= 0) {
            throw malformed("it holds a zero byte");
        }
        this.message = message;
    }

    static AuthException malformed(String reason) {
        return AuthException.violation("malformed SCRAM message: " + reason);
    }

    boolean isAtEnd() {
        return position > message.length();
    }

    boolean nextIs(char name) {
        return message.startsWith(name + "=", position);
    }

    /** What has been read so far, less the comma that follows it. */
    String consumed() {
        return message.substring(0, position - 1);
    }

    /** The text up to the next comma, whatever its form. */
    String field() throws AuthException {
        if (isAtEnd()) {
            throw malformed("it ends too early");
        }
        int comma = message.indexOf(',', position);
        String field = message.substring(position, comma < 0 ? message.length() : comma);
        position += field.length() + 1;
        return field;
    }

    String value(char name) throws AuthException {
        if (!nextIs(name)) {
            throw malformed("expected attribute \"" + name + "\"");
        }
        return field().substring(2);
    }

    byte[] binaryValue(char name) throws AuthException {
        try {
            return Base64.getDecoder().decode(value(name));
        } catch (IllegalArgumentException e) {
            throw malformed("attribute \"" + name + "\" is not base64");
        }
    }

    String nonce() throws AuthException {
        String nonce = value('r');
        if (nonce.isEmpty() || !nonce.chars().allMatch(c -> c > ' ' && c <= '~')) {
            throw malformed("the nonce is not printable text");
        }
        return nonce;
    }

    /** Passes over an optional extension, which the RFC tells a reader to ignore. */
    void skipExtension() throws AuthException {
        String field = field();
        if (field.indexOf('=') != 1 || field.charAt(0) > 'z' || !Character.isLetter(field.charAt(0))) {
            throw malformed("expected an attribute");
        }
    }

    void skipExtensions() throws AuthException {
        while (!isAtEnd()) {
            skipExtension();
        }
    }
}
