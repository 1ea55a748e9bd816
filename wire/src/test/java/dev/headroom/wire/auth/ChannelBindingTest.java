package dev.headroom.wire.auth;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ChannelBindingTest {
    private static final Secret SECRET = Secret.parse("user", "pencil");
    private static final byte[] CERTIFICATE = {1, 2, -3};

    private final Challenge server = Challenge.scram("user", SECRET, CERTIFICATE, 16);

    private void exchange(Responder client, byte[] opening) throws AuthException {
        for (byte[] response = client.respond(opening); response != null; ) {
            response = client.respond(server.respond(response));
        }
    }

    @Test
    void bothSidesMustHaveSeenTheSameCertificate() throws AuthException {
        exchange(new Responder("user", SECRET, CERTIFICATE, true), server.opening());

        assertThat(server.isAuthenticated()).isTrue();
    }

    @Test
    void anotherCertificateFails() {
        assertThatThrownBy(() -> exchange(new Responder("user", SECRET, new byte[] {9}, false), server.opening()))
                .hasMessageContaining("does not match");
    }

    @Test
    void aClientThatCannotBindNeedNot() throws AuthException {
        exchange(new Responder("user", SECRET), server.opening());

        assertThat(server.isAuthenticated()).isTrue();
    }

    @Test
    void anOfferThatWasLostOnTheWayIsNoticed() {
        byte[] withoutOffer = Challenge.scram("user", SECRET, null, 16).opening();

        assertThatThrownBy(() -> exchange(new Responder("user", SECRET, CERTIFICATE, false), withoutOffer))
                .hasMessageContaining("negotiation error");
    }

    @ParameterizedTest
    @ValueSource(
            ints = {
                Authentication.OK,
                Authentication.CLEARTEXT_PASSWORD,
                Authentication.MD5_PASSWORD,
                Authentication.SASL
            })
    void aClientThatMustBindAnswersNothingElse(int method) {
        byte[] request = Authentication.body(method, Scram.bytes(Scram.MECHANISM + "\0\0"));

        assertThatThrownBy(() -> new Responder("user", SECRET, CERTIFICATE, true).respond(request))
                .hasMessageContaining("channel binding is required");
    }
}
