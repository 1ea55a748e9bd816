package dev.headroom.wire.auth;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The server's side of SCRAM-SHA-256, with channel binding where there is TLS. */
final class ScramChallenge implements Challenge {
    private static final int NO_INITIAL_RESPONSE = -1;

    private enum Awaiting {
        MECHANISM,
        CLIENT_FIRST,
        CLIENT_FINAL,
        NOTHING
    }

    private final String user;
    private final List<Secret> secrets;
    private final Salting salting;
    private final String serverNonce;
    private final byte @Nullable [] endPoint;
    private boolean bound;
    private Awaiting awaiting = Awaiting.MECHANISM;
    private String gs2Header = "";
    private String clientFirstBare = "";
    private String nonce = "";
    private @Nullable Secret proved;

    ScramChallenge(String user, List<Secret> secrets, String serverNonce, byte @Nullable [] endPoint, int iterations) {
        this.user = user;
        this.secrets = secrets;
        this.salting = secrets.stream()
                .map(Secret::fixedSalting)
                .filter(Objects::nonNull)
                .findFirst()
                .orElseGet(() -> Salting.forName(user, iterations));
        this.endPoint = endPoint;
        this.serverNonce = serverNonce;
    }

    @Override
    public byte[] opening() {
        String first = endPoint == null ? "" : Scram.BOUND_MECHANISM + '\0';
        return Authentication.body(Authentication.SASL, Scram.bytes(first + Scram.MECHANISM + "\0\0"));
    }

    @Override
    public byte[] respond(byte[] response) throws AuthException {
        Awaiting step = awaiting;
        // Only a step that succeeds names its successor, so there is no second try.
        awaiting = Awaiting.NOTHING;
        return switch (step) {
            case MECHANISM -> onInitialResponse(response);
            case CLIENT_FIRST -> onClientFirst(Scram.text(response, 0));
            case CLIENT_FINAL -> onClientFinal(Scram.text(response, 0));
            case NOTHING -> throw AuthException.violation("the SCRAM exchange is over");
        };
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
        return awaiting == Awaiting.CLIENT_FINAL && secrets.stream().anyMatch(secret -> secret.needsPbkdf2(salting));
    }

    private byte[] onInitialResponse(byte[] response) throws AuthException {
        bound = endPoint != null && Scram.text(response, 0).startsWith(Scram.BOUND_MECHANISM);
        String mechanism = (bound ? Scram.BOUND_MECHANISM : Scram.MECHANISM) + '\0';
        if (!Scram.text(response, 0).startsWith(mechanism)) {
            throw AuthException.violation("client selected an invalid SASL authentication mechanism");
        }
        int start = mechanism.length() + Integer.BYTES;
        if (response.length >= start) {
            int declared = ByteBuffer.wrap(response).getInt(mechanism.length());
            if (declared == response.length - start) {
                return onClientFirst(Scram.text(response, start));
            }
            if (declared == NO_INITIAL_RESPONSE && response.length == start) {
                awaiting = Awaiting.CLIENT_FIRST;
                return Authentication.body(Authentication.SASL_CONTINUE, new byte[0]);
            }
        }
        throw AuthException.violation("the length in SASLInitialResponse does not match the message");
    }

    private byte[] onClientFirst(String message) throws AuthException {
        var attributes = new Attributes(message);
        gs2Header = readGs2Header(attributes);
        if (attributes.nextIs('m')) {
            throw AuthException.violation("client requires an unsupported SCRAM extension");
        }
        // The name in the startup message is the one that counts.
        attributes.value('n');
        nonce = attributes.nonce() + serverNonce;
        attributes.skipExtensions();
        clientFirstBare = message.substring(gs2Header.length());
        awaiting = Awaiting.CLIENT_FINAL;
        return Authentication.body(Authentication.SASL_CONTINUE, Scram.bytes(serverFirst()));
    }

    private String readGs2Header(Attributes attributes) throws AuthException {
        if (attributes.nextIs('p') != bound) {
            throw Attributes.malformed(
                    bound
                            ? "the client chose " + Scram.BOUND_MECHANISM + " and does not bind"
                            : "the client asks for channel binding, which needs TLS and " + Scram.BOUND_MECHANISM);
        }
        String flag = attributes.field();
        if (bound ? !Scram.BOUND_HEADER.equals(flag + ",,") : !flag.equals("n") && !flag.equals("y")) {
            throw Attributes.malformed("unexpected channel-binding flag");
        }
        // "y" is a client that could bind but saw no offer. If one was made, somebody took it out on the way.
        if (flag.equals("y") && endPoint != null) {
            throw AuthException.violation("SCRAM channel binding negotiation error");
        }
        if (!attributes.field().isEmpty()) {
            throw AuthException.violation("client uses authorization identity, but it is not supported");
        }
        return flag + ",,";
    }

    private String serverFirst() {
        return "r=" + nonce + ",s=" + salting.salt() + ",i=" + salting.iterations();
    }

    private byte[] onClientFinal(String message) throws AuthException {
        var attributes = new Attributes(message);
        if (!attributes.value('c').equals(Scram.binding(gs2Header, endPoint))) {
            throw Attributes.malformed("the channel binding does not match this connection");
        }
        if (!attributes.nonce().equals(nonce)) {
            throw Attributes.malformed("the nonce does not match");
        }
        while (!attributes.nextIs('p')) {
            attributes.skipExtension();
        }
        byte[] authMessage = Scram.authMessage(clientFirstBare, serverFirst(), attributes.consumed());
        byte[] proof = attributes.binaryValue('p');
        if (proof.length != Scram.KEY_BYTES || !attributes.isAtEnd()) {
            throw Attributes.malformed("it does not end with a proof of " + Scram.KEY_BYTES + " bytes");
        }
        for (Secret secret : secrets) {
            ScramKeys keys = Objects.requireNonNullElse(secret.keys(salting), ScramKeys.mock(salting));
            if (keys.acceptProof(authMessage, proof)) {
                proved = secret;
                return Authentication.body(
                        Authentication.SASL_FINAL, Scram.bytes("v=" + Scram.base64(keys.serverSignature(authMessage))));
            }
        }
        throw AuthException.wrongPassword(user);
    }
}
