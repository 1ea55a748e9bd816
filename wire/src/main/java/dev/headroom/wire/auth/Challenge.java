package dev.headroom.wire.auth;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The server's side of one login. It may move between threads, but takes one call at a time. Without a secret that suits
 * the method, the exchange runs as for any other user and fails at the last step.
 */
public interface Challenge {
    /** Says whether a password that came in the clear is right. It may block. */
    interface PasswordCheck {
        boolean accepts(String password);
    }

    /**
     * Asks for SCRAM-SHA-256.
     *
     * @param endPoint the hash of the server's certificate, if the connection has one to bind to
     * @param iterations for a user with no stored verifier
     */
    static Challenge scram(String user, Secret secret, byte @Nullable [] endPoint, int iterations) {
        return scram(user, List.of(secret), endPoint, iterations);
    }

    /** Accepts any of the secrets, which must {@linkplain Secret#sharesAnExchangeWith share an exchange}. */
    static Challenge scram(String user, List<Secret> secrets, byte @Nullable [] endPoint, int iterations) {
        return new ScramChallenge(user, secrets, Scram.nonce(), endPoint, iterations);
    }

    static Challenge md5(String user, List<Secret> secrets) {
        return new Md5Challenge(user, secrets, Scram.randomBytes(Md5.SALT_BYTES));
    }

    static Challenge cleartext(String user, PasswordCheck check) {
        return new CleartextChallenge(user, check);
    }

    /** The body of the first Authentication message, code included. */
    byte[] opening();

    /** Takes the body of a 'p' message and returns that of the next Authentication message, if there is one. */
    byte @Nullable [] respond(byte[] response) throws AuthException;

    /** True once AuthenticationOk is due. It goes after whatever {@link #respond} has just returned. */
    boolean isAuthenticated();

    /** Which of the secrets the client has proved. Null until it has, and where a {@link PasswordCheck} decides. */
    default @Nullable Secret proved() {
        return null;
    }

    /** True if the next {@link #respond} may block or run PBKDF2, and so does not belong on an event loop. */
    boolean isSlow();
}
