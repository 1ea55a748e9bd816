package dev.headroom.wire.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.jspecify.annotations.Nullable;

/** Asks a client for the password itself. */
final class CleartextChallenge implements Challenge {
    private final String user;
    private final PasswordCheck check;
    private boolean answered;
    private boolean authenticated;

    CleartextChallenge(String user, PasswordCheck check) {
        this.user = user;
        this.check = check;
    }

    @Override
    public byte[] opening() {
        return Authentication.body(Authentication.CLEARTEXT_PASSWORD, new byte[0]);
    }

    @Override
    public byte @Nullable [] respond(byte[] response) throws AuthException {
        if (answered) {
            throw AuthException.violation("the password exchange is over");
        }
        answered = true;
        Authentication.requireOneString(response);
        // A directory takes a bind with no password for an anonymous one, and lets it succeed.
        if (response.length == 1 || !check.accepts(new String(response, 0, response.length - 1, UTF_8))) {
            throw AuthException.wrongPassword(user);
        }
        authenticated = true;
        return null;
    }

    @Override
    public boolean isAuthenticated() {
        return authenticated;
    }

    @Override
    public boolean isSlow() {
        return true;
    }
}
