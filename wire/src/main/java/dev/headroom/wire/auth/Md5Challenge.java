package dev.headroom.wire.auth;

import java.security.MessageDigest;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Asks a client for its salted MD5 hash. */
final class Md5Challenge implements Challenge {
    private static final String MOCK_HASH = "0".repeat(32);

    private final String user;
    private final List<Secret> secrets;
    private final byte[] salt;
    private boolean answered;
    private @Nullable Secret proved;

    Md5Challenge(String user, List<Secret> secrets, byte[] salt) {
        this.user = user;
        this.secrets = secrets;
        this.salt = salt;
    }

    @Override
    public byte[] opening() {
        return Authentication.body(Authentication.MD5_PASSWORD, salt);
    }

    @Override
    public byte @Nullable [] respond(byte[] response) throws AuthException {
        if (answered) {
            throw AuthException.violation("the MD5 exchange is over");
        }
        answered = true;
        Authentication.requireOneString(response);
        for (Secret secret : secrets) {
            String hash = secret.md5Hash();
            // The digest is computed for an unknown user too, so that the refusal takes as long.
            byte[] expected = Md5.answer(Objects.requireNonNullElse(hash, MOCK_HASH), salt);
            if (MessageDigest.isEqual(expected, response) && hash != null) {
                proved = secret;
                return null;
            }
        }
        throw AuthException.wrongPassword(user);
    }

    @Override
    public boolean isAuthenticated() {
        return proved != null;
    }

    @Override
    public @Nullable Secret proved() {
        return proved;
    }

    @Override
    public boolean isSlow() {
        return false;
    }
}
