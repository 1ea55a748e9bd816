package dev.headroom.wire.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.Base64;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;

/**
 * How a password is stretched into SCRAM keys.
 *
 * @param salt in padded base64, so that equal salts make equal records
 */
record Salting(String salt, int iterations) {
    private static final int DEFAULT_SALT_BYTES = 16;
    private static final byte[] PROCESS_KEY = Scram.randomBytes(Scram.KEY_BYTES);

    /** For a user with no stored verifier: like PostgreSQL's own, and the same at each login, known user or not. */
    static Salting forName(String user, int iterations) {
        byte[] salt = Arrays.copyOf(Scram.hmac(PROCESS_KEY, user.getBytes(UTF_8)), DEFAULT_SALT_BYTES);
        return new Salting(Scram.base64(salt), iterations);
    }

    /** Runs PBKDF2, which takes milliseconds. The JDK's is used because it accepts the empty password. */
    byte[] saltedPassword(String password) {
        var spec = new PBEKeySpec(
                SaslPrep.prepare(password).toCharArray(),
                Base64.getDecoder().decode(salt),
                iterations,
                Scram.KEY_BYTES * Byte.SIZE);
        try {
            return SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256")
                    .generateSecret(spec)
                    .getEncoded();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
