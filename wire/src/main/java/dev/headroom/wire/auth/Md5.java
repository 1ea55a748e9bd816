package dev.headroom.wire.auth;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** The arithmetic of PostgreSQL's MD5 method. */
final class Md5 {
    static final String PREFIX = "md5";
    static final int SALT_BYTES = 4;

    private Md5() {}

    /** The hex digits that follow the prefix in {@code pg_authid}. */
    static String hash(String user, String password) {
        return hex(password.getBytes(UTF_8), user.getBytes(UTF_8));
    }

    /** The body of the PasswordMessage that answers a salt. */
    static byte[] answer(String hash, byte[] salt) {
        return (PREFIX + hex(hash.getBytes(US_ASCII), salt) + '\0').getBytes(US_ASCII);
    }

    private static String hex(byte[] first, byte[] second) {
        try {
            MessageDigest md5 = MessageDigest.getInstance("MD5");
            md5.update(first);
            return HexFormat.of().formatHex(md5.digest(second));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
