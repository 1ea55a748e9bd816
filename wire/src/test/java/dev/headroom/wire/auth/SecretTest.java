package dev.headroom.wire.auth;

import static dev.headroom.wire.auth.Rfc7677.VERIFIER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.ongres.scram.common.ScramFunctions;
import com.ongres.scram.common.ScramMechanism;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which stored secrets admit which clients, with both sides of the exchange played against each other. */
class SecretTest {
    private static final String MD5 = "md520c46e3762c864548e296b33c3406aa9";
    private static final String REFUSAL = "password authentication failed for user \"user\"";

    @ParameterizedTest
    @CsvSource({
        "pencil, a plain password",
        MD5 + ", an MD5 hash",
        VERIFIER + ", a SCRAM verifier",
        "'', an empty password",
        "md5ee11cbb19052e40b07aac0ca060c23ee, an empty password",
        "md5abc, a plain password",
        "SCRAM-SHA-256$4096:c2FsdA==$c2hvcnQ=:c2hvcnQ=, a plain password",
        "SCRAM-SHA-256$99999999999:c2FsdA==$!:!, a plain password"
    })
    void printsItsKindAndNotItsValue(String stored, String kind) {
        assertThat(secret(stored)).hasToString(kind);
    }

    @ParameterizedTest
    @CsvSource({
        "pencil, false, 10",
        "pencil, true, 5",
        MD5 + ", true, 5",
        VERIFIER + ", false, 10",
        VERIFIER + ", true, 10"
    })
    void admitsTheRightPasswordOnly(String stored, boolean allowMd5, byte method) throws AuthException {
        Challenge challenge = challenge(secret(stored), allowMd5);
        assertThat(challenge.opening()).startsWith(0, 0, 0, method);
        logIn(challenge, secret("pencil"));
        assertRefused(challenge(secret(stored), allowMd5), secret("pen"), REFUSAL);
    }

    @ParameterizedTest
    @CsvSource({", false", ", true", "'', false", "'', true", MD5 + ", false"})
    void aMissingOrUnusableSecretFailsLikeAWrongPassword(String stored, boolean allowMd5) {
        Secret secret = stored == null ? Secret.NONE : secret(stored);
        assertRefused(challenge(secret, allowMd5), secret("pencil"), REFUSAL);
    }

    @Test
    void theVerifierOfTheEmptyPasswordAdmitsNobody() {
        var salting = new Salting(Rfc7677.SALT, 1);
        byte[] salted = salting.saltedPassword("");
        byte[] storedKey =
                ScramFunctions.storedKey(ScramMechanism.SCRAM_SHA_256, Scram.hmac(salted, Scram.bytes("Client Key")));
        Secret empty = secret("SCRAM-SHA-256$1:" + Rfc7677.SALT + "$" + Scram.base64(storedKey) + ":"
                + Scram.base64(Scram.hmac(salted, Scram.bytes("Server Key"))));
        // HMAC pads its key with zero bytes, so this password has the keys of the empty one.
        assertThat(salting.saltedPassword("\0")).isEqualTo(salted);
        assertRefused(Challenge.scram("user", empty, null, 4096), secret("\0"), REFUSAL);
    }

    @Test
    void aVerifierLogsInToTheServerOnceAClientHasProvedThePassword() throws AuthException {
        Secret pooler = secret(VERIFIER);
        assertRefused(Challenge.scram("user", pooler, null, 4096), secret("pen"), REFUSAL);
        assertRefused(
                Challenge.scram("user", secret(VERIFIER), null, 4096), pooler, "only after a client has logged in");

        logIn(Challenge.scram("user", pooler, null, 4096), secret("pencil"));

        logIn(Challenge.scram("user", secret(VERIFIER), null, 4096), pooler);
        assertRefused(Challenge.scram("user", secret("pencil"), null, 4096), pooler, "is not the server's");
    }

    @ParameterizedTest
    @CsvSource({"pencil", VERIFIER})
    void onlyTheFirstLoginIsSlow(String stored) throws AuthException {
        Secret secret = secret(stored);
        assertThat(logIn(Challenge.scram("user", secret, null, 4096), secret("pencil")))
                .isEqualTo(1);
        assertThat(logIn(Challenge.scram("user", secret, null, 4096), secret("pencil")))
                .isZero();
    }

    private static Secret secret(String stored) {
        return Secret.parse("user", stored);
    }

    /** Returns how many of the challenge's steps were slow. */
    private static int logIn(Challenge challenge, Secret client) throws AuthException {
        var responder = new Responder("user", client);
        int slowSteps = 0;
        byte[] response = responder.respond(challenge.opening());
        while (response != null) {
            slowSteps += challenge.isSlow() ? 1 : 0;
            byte[] request = challenge.respond(response);
            response = request == null ? null : responder.respond(request);
        }
        assertThat(challenge.isAuthenticated()).isTrue();
        assertThat(responder.respond(new byte[4])).isNull();
        return slowSteps;
    }

    private static void assertRefused(Challenge challenge, Secret client, String message) {
        assertThatExceptionOfType(AuthException.class)
                .isThrownBy(() -> logIn(challenge, client))
                .withMessageContaining(message)
                .matches(e -> !e.isProtocolViolation());
        assertThat(challenge.isAuthenticated()).isFalse();
    }

    private static Challenge challenge(Secret secret, boolean allowMd5) {
        return allowMd5 && !secret.isVerifier()
                ? Challenge.md5("user", List.of(secret))
                : Challenge.scram("user", secret, null, 4096);
    }
}
