package dev.headroom.wire.auth;

import static com.ongres.scram.common.ScramMechanism.SCRAM_SHA_256;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.ongres.scram.common.ScramFunctions;
import java.security.SecureRandom;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/**
 * What both sides of SCRAM-SHA-256 share. Messages are held as Latin-1 strings, one character a byte, because the
 * signatures cover the exact bytes sent and PostgreSQL does not ask that those be UTF-8.
 */
final class Scram {
    static final String MECHANISM = SCRAM_SHA_256.getName();
    static final String BOUND_MECHANISM = MECHANISM + "-PLUS";
    static final String BOUND_HEADER = "p=tls-server-end-point,,";
    static final int KEY_BYTES = 32;

    private static final int NONCE_BYTES = 18;
    private static final SecureRandom RANDOM = new SecureRandom();

    private Scram() {}

    static byte[] randomBytes(int count) {
        return ScramFunctions.salt(count, RANDOM);
    }

    static String nonce() {
        return base64(randomBytes(NONCE_BYTES));
    }

    static byte[] hmac(byte[] key, byte[] message) {
        return ScramFunctions.hmac(SCRAM_SHA_256, key, message);
    }

    static byte[] authMessage(String clientFirstBare, String serverFirst, String clientFinalWithoutProof) {
        return bytes(String.join(",", clientFirstBare, serverFirst, clientFinalWithoutProof));
    }

    /** The value of attribute c, which ties an exchange to the certificate that the client saw. */
    static String binding(String gs2Header, byte @Nullable [] endPoint) {
        return base64(
                bytes(endPoint != null && gs2Header.equals(BOUND_HEADER) ? gs2Header + text(endPoint, 0) : gs2Header));
    }

    static String base64(byte[] bytes) {
        return Base64.getEncoder().encodeToString(bytes);
    }

    static byte[] bytes(String message) {
        return message.getBytes(ISO_8859_1);
    }

    static String text(byte[] body, int offset) {
        return new String(body, offset, body.length - offset, ISO_8859_1);
    }
}
