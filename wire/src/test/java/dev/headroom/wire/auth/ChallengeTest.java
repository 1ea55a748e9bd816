package dev.headroom.wire.auth;

import static dev.headroom.wire.auth.Rfc7677.CLIENT_FINAL;
import static dev.headroom.wire.auth.Rfc7677.CLIENT_FIRST;
import static dev.headroom.wire.auth.Rfc7677.NONCE;
import static dev.headroom.wire.auth.Rfc7677.PROOF;
import static dev.headroom.wire.auth.Rfc7677.SERVER_FINAL;
import static dev.headroom.wire.auth.Rfc7677.SERVER_FIRST;
import static dev.headroom.wire.auth.Rfc7677.VERIFIER;
import static dev.headroom.wire.auth.Rfc7677.initialResponse;
import static dev.headroom.wire.auth.Rfc7677.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ChallengeTest {
    private static final Secret SECRET = Secret.parse("user", VERIFIER);

    private final Challenge challenge = new ScramChallenge("user", List.of(SECRET), Rfc7677.SERVER_NONCE, null, 4096);

    @Test
    void reproducesTheExchangeOfTheRfc() throws AuthException {
        assertThat(challenge.opening()).isEqualTo(request(10, "SCRAM-SHA-256\0\0"));
        assertThat(challenge.respond(initialResponse(CLIENT_FIRST))).isEqualTo(request(11, SERVER_FIRST));
        assertThat(challenge.isAuthenticated()).isFalse();
        assertThat(challenge.respond(Scram.bytes(CLIENT_FINAL))).isEqualTo(request(12, SERVER_FINAL));
        assertThat(challenge.isAuthenticated()).isTrue();
    }

    @Test
    void promptsAClientThatSendsNoInitialResponse() throws AuthException {
        assertThat(challenge.respond(initialResponse(-1, ""))).isEqualTo(request(11, ""));
        assertThat(challenge.respond(Scram.bytes(CLIENT_FIRST))).isEqualTo(request(11, SERVER_FIRST));
    }

    @Test
    void acceptsAClientThatCouldBindItsChannelAndIgnoresExtensions() throws AuthException {
        String bare = "n=\u00ff,r=" + Rfc7677.CLIENT_NONCE + ",x=1";
        challenge.respond(initialResponse("y,," + bare));
        String withoutProof = "c=eSws,r=" + NONCE + ",x=2";
        byte[] proof = ScramKeys.derive("pencil", SECRET.fixedSalting())
                .proof(Scram.authMessage(bare, SERVER_FIRST, withoutProof));
        challenge.respond(Scram.bytes(withoutProof + ",p=" + Scram.base64(proof)));
        assertThat(challenge.isAuthenticated()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "n",
                "p=tls-server-end-point,,n=,r=abc",
                "x,,n=,r=abc",
                "n,a=admin,n=,r=abc",
                "n,,m=must,n=,r=abc",
                "n,,r=abc",
                "n,,n=,r=",
                "n,,n=,r=a b",
                "n,,n=\0,r=abc",
                "n,,n=,r=abc,",
                "n,,n=,r=abc,1=2"
            })
    void refusesAMalformedFirstMessage(String clientFirst) {
        assertViolation(challenge, initialResponse(clientFirst));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "c=eSws,r=" + NONCE + ",p=" + PROOF,
                "c=biws,r=other,p=" + PROOF,
                "c=biws,r=" + NONCE,
                "c=biws,r=" + NONCE + ",p=AAAA",
                "c=biws,r=" + NONCE + ",p=!",
                CLIENT_FINAL + ",x=1"
            })
    void refusesAMalformedFinalMessageAndGivesNoSecondTry(String clientFinal) throws AuthException {
        challenge.respond(initialResponse(CLIENT_FIRST));
        assertViolation(challenge, Scram.bytes(clientFinal));
        assertViolation(challenge, Scram.bytes(CLIENT_FINAL));
    }

    @Test
    void refusesAnInitialResponseCutShortAtAnyByte() {
        byte[] whole = initialResponse(CLIENT_FIRST);
        for (int length = 0; length < whole.length; length++) {
            assertViolation(Challenge.scram("user", SECRET, null, 4096), Arrays.copyOf(whole, length));
        }
    }

    @Test
    void refusesAMechanismThatWasNotOffered() {
        assertViolation(challenge, Scram.bytes("SCRAM-SHA-256-PLUS\0\0\0\0\0"));
    }

    @Test
    void anUnknownUserGetsTheSameSaltEachTimeAndTheOneAKnownUserWould() throws AuthException {
        assertThat(salting("ghost", null))
                .matches(",s=[^,]{22}==,i=4096")
                .isEqualTo(salting("ghost", null))
                .isEqualTo(salting("ghost", Secret.parse("ghost", "pencil")))
                .isNotEqualTo(salting("other", null));
    }

    @Test
    void checksAnMd5AnswerOnce() throws AuthException {
        Challenge md5 = new Md5Challenge("user", List.of(Secret.parse("user", "pencil")), Scram.bytes("salt"));
        assertThat(md5.opening()).isEqualTo(request(5, "salt"));
        assertThat(md5.respond(Scram.bytes("md5d3d9bcccbaa2fb5234570d4d0f22b055\0")))
                .isNull();
        assertThat(md5.isAuthenticated()).isTrue();
        assertThatExceptionOfType(AuthException.class).isThrownBy(() -> md5.respond(new byte[1]));
    }

    @Test
    void theMockMd5HashIsNoPassword() {
        byte[] salt = Scram.bytes("salt");
        Challenge md5 = new Md5Challenge("ghost", List.of(Secret.parse("ghost", "")), salt);
        assertThatExceptionOfType(AuthException.class).isThrownBy(() -> md5.respond(Md5.answer("0".repeat(32), salt)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "md5abc", "md5\0abc\0"})
    void refusesAnMd5AnswerThatIsNotOneString(String answer) {
        assertViolation(Challenge.md5("user", List.of(Secret.NONE)), Scram.bytes(answer));
    }

    private static String salting(String user, Secret secret) throws AuthException {
        String serverFirst = Scram.text(
                Challenge.scram(user, secret == null ? Secret.NONE : secret, null, 4096)
                        .respond(initialResponse(CLIENT_FIRST)),
                4);
        return serverFirst.substring(serverFirst.indexOf(','));
    }

    private static void assertViolation(Challenge challenge, byte[] response) {
        assertThatExceptionOfType(AuthException.class)
                .isThrownBy(() -> challenge.respond(response))
                .matches(AuthException::isProtocolViolation);
        assertThat(challenge.isAuthenticated()).isFalse();
    }
}
