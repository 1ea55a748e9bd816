package dev.headroom.wire.auth;

import org.jspecify.annotations.Nullable;

/** The server's side of one login. It may move between threads, but takes one call at a time. */
public interface Challenge {
    /**
     * Chooses the method. Without a secret that suits it, the exchange runs as for any other user and fails at the
     * last step.
     *
     * @param allowMd5 ask for MD5 unless the secret is a SCRAM verifier; otherwise it is always SCRAM-SHA-256
     */
    static Challenge start(String user, @Nullable Secret secret, boolean allowMd5) {
        Secret known = secret != null ? secret : Secret.parse(user, "");
        return allowMd5 && known.fixedSalting() == null
                ? new Md5Challenge(user, known, Scram.randomBytes(Md5.SALT_BYTES))
                : new ScramChallenge(user, known, Scram.nonce());
    }

    /** The body of the first Authentication message, code included. */
    byte[] opening();

    /** Takes the body of a 'p' message and returns that of the next Authentication message, if there is one. */
    byte @Nullable [] respond(byte[] response) throws AuthException;

    /** True once AuthenticationOk is due. It goes after whatever {@link #respond} has just returned. */
    boolean isAuthenticated();

    /** True if the next {@link #respond} runs PBKDF2, and so does not belong on an event loop. */
    boolean isSlow();
}
