package dev.headroom.wire.auth;

import static dev.headroom.wire.auth.Rfc7677.request;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import org.assertj.core.api.ThrowableAssertAlternative;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ResponderTest {
    private static final byte[] OK = request(0, "");
    private static final byte[] SASL = request(10, "SCRAM-SHA-256-PLUS\0SCRAM-SHA-256\0\0");

    private final Secret secret = Secret.parse("user", "pencil");
    private final Responder responder = new Responder("user", secret);

    @Test
    void reproducesTheExchangeOfTheRfc() throws AuthException {
        var login = new ScramLogin("user", secret, "user", Rfc7677.CLIENT_NONCE);
        assertThat(login.initialResponse(null, false)).isEqualTo(Rfc7677.initialResponse(Rfc7677.CLIENT_FIRST));
        assertThat(login.clientFinal(Rfc7677.SERVER_FIRST)).isEqualTo(Scram.bytes(Rfc7677.CLIENT_FINAL));
        login.verify(Rfc7677.SERVER_FINAL);
    }

    @Test
    void needsNoPasswordForAServerThatTrustsIt() throws AuthException {
        assertThat(new Responder("user", Secret.NONE).respond(OK)).isNull();
    }

    @Test
    void sendsACleartextPasswordInUtf8() throws AuthException {
        var cleartext = new Responder("user", Secret.parse("user", "pèncil"));
        assertThat(cleartext.respond(request(3, ""))).isEqualTo("pèncil\0".getBytes(UTF_8));
        assertThat(cleartext.respond(OK)).isNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"pencil", "md520c46e3762c864548e296b33c3406aa9"})
    void answersMd5(String stored) throws AuthException {
        assertThat(new Responder("user", Secret.parse("user", stored)).respond(request(5, "salt")))
                .isEqualTo(Scram.bytes("md5d3d9bcccbaa2fb5234570d4d0f22b055\0"));
    }

    @ParameterizedTest
    @CsvSource({
        "3, '', no password is configured",
        "5, '', no password is configured",
        "10, '', no password is configured",
        "3, md520c46e3762c864548e296b33c3406aa9, only an MD5 hash",
        "10, md520c46e3762c864548e296b33c3406aa9, only an MD5 hash",
        "3, " + Rfc7677.VERIFIER + ", only a SCRAM verifier",
        "5, " + Rfc7677.VERIFIER + ", only a SCRAM verifier",
        "7, pencil, authentication method 7"
    })
    void saysWhyItCannotAnswer(int code, String stored, String reason) {
        refusal(new Responder("user", Secret.parse("user", stored)), code == 10 ? SASL : request(code, "salt"))
                .withMessageContaining(reason)
                .matches(e -> !e.isProtocolViolation());
    }

    @Test
    void refusesSaslWithoutScram() {
        refusal(responder, request(10, "OAUTHBEARER\0SCRAM-SHA-256-PLUS\0\0"))
                .withMessageContaining("without SCRAM-SHA-256");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3, 5, 10, 12})
    void refusesAServerThatLeavesScramAfterTheFirstMessage(int code) throws AuthException {
        responder.respond(SASL);
        refusal(responder, request(code, "salt")).matches(AuthException::isProtocolViolation);
    }

    @Test
    void refusesAServerThatSkipsItsSignature() throws AuthException {
        responder.respond(serverFirst(responder, "NONCEx,s=c2FsdA==,i=1"));
        refusal(responder, OK).withMessageContaining("without completing");
    }

    @Test
    void refusesAWrongSignatureForGood() throws AuthException {
        responder.respond(serverFirst(responder, "NONCEx,s=c2FsdA==,i=1"));
        refusal(responder, request(12, Rfc7677.SERVER_FINAL)).withMessageContaining("signature is wrong");
        refusal(responder, OK);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "other,s=c2FsdA==,i=1 | nonce",
                "NONCE,s=c2FsdA==,i=1 | nonce",
                "NONCEx,s=,i=1 | salt is empty",
                "NONCEx,s=!,i=1 | not base64",
                "NONCEx,s=c2FsdA== | expected attribute",
                "NONCEx,s=c2FsdA==,i=0 | iteration count",
                "NONCEx,s=c2FsdA==,i=-1 | iteration count",
                "NONCEx,s=c2FsdA==,i=1000001 | the limit is 1000000",
                "NONCEx,s=c2FsdA==,i=4294967297 | the limit is 1000000"
            })
    void refusesABadOfferWithoutRunningPbkdf2(String offer, String reason) throws AuthException {
        byte[] request = serverFirst(responder, offer);
        assertThat(responder.isSlow(request)).isFalse();
        refusal(responder, request).withMessageContaining(reason);
    }

    @Test
    void refusesATruncatedRequest() {
        assertThat(responder.isSlow(new byte[2])).isFalse();
        refusal(responder, new byte[2]).matches(AuthException::isProtocolViolation);
        refusal(new Responder("user", secret), request(5, "abc")).matches(AuthException::isProtocolViolation);
    }

    @Test
    void isSlowOncePerSaltAndIterationCount() throws AuthException {
        assertThat(answersSlowly("s=c2FsdA==,i=1")).isTrue();
        assertThat(answersSlowly("s=c2FsdA==,i=2")).isTrue();
        assertThat(answersSlowly("s=b3RoZXI=,i=1")).isTrue();
        assertThat(answersSlowly("s=c2FsdA==,i=1")).isFalse();
    }

    private boolean answersSlowly(String salting) throws AuthException {
        var next = new Responder("user", secret);
        byte[] request = serverFirst(next, "NONCEx," + salting);
        boolean slow = next.isSlow(request);
        next.respond(request);
        return slow;
    }

    /** Starts SCRAM and returns a server-first-message with the client's nonce in place of NONCE. */
    private static byte[] serverFirst(Responder responder, String template) throws AuthException {
        String first = Scram.text(responder.respond(SASL), 0);
        return request(11, "r=" + template.replace("NONCE", first.substring(first.indexOf(",r=") + 3)));
    }

    private static ThrowableAssertAlternative<AuthException> refusal(Responder responder, byte[] request) {
        return assertThatExceptionOfType(AuthException.class)
                .isThrownBy(() -> responder.respond(request))
                .withMessageNotContainingAny("pencil", "20c46e3762c864548e296b33c3406aa9", Rfc7677.SALT);
    }
}
