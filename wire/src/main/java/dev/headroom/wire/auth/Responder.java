package dev.headroom.wire.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The client's side of one login to PostgreSQL, by cleartext password, MD5 or SCRAM-SHA-256. It may move between
 * threads, but takes one call at a time.
 */
public final class Responder {
    private enum Awaiting {
        METHOD,
        SERVER_FIRST,
        SERVER_FINAL,
        OK,
        NOTHING
    }

    private final String user;
    private final Secret secret;
    private final ScramLogin scram;
    private final byte @Nullable [] endPoint;
    private final boolean mustBind;
    private Awaiting awaiting = Awaiting.METHOD;

    /** For a connection with nothing to bind to. */
    public Responder(String user, Secret secret) {
        this(user, secret, null, false);
    }

    /**
     * @param endPoint the hash of the server's certificate, for channel binding
     * @param mustBind refuse every other method, before any secret is used
     */
    public Responder(String user, Secret secret, byte @Nullable [] endPoint, boolean mustBind) {
        this.user = user;
        this.secret = secret;
        this.endPoint = endPoint;
        this.mustBind = mustBind;
        this.scram = new ScramLogin(user, this.secret, "", Scram.nonce());
    }

    /**
     * Takes the body of an Authentication message and returns that of the 'p' message to send, if there is one. Pass
     * AuthenticationOk too: it is refused from a server that began SCRAM and has not proved itself.
     */
    public byte @Nullable [] respond(byte[] request) throws AuthException {
        Awaiting step = awaiting;
        // Only a step that succeeds names its successor, so a failure is final.
        awaiting = Awaiting.NOTHING;
        if (request.length < Integer.BYTES) {
            throw AuthException.violation("the server's authentication request is too short");
        }
        int code = ByteBuffer.wrap(request).getInt();
        if (mustBind
                && step == Awaiting.METHOD
                && (endPoint == null || code != Authentication.SASL || !offers(data(request), Scram.BOUND_MECHANISM))) {
            throw AuthException.refused("channel binding is required, and the server does not offer it");
        }
        if (code == Authentication.OK && (step == Awaiting.METHOD || step == Awaiting.OK)) {
            return null;
        }
        if (step == Awaiting.METHOD) {
            return onMethod(code, request);
        }
        if (step == Awaiting.SERVER_FIRST && code == Authentication.SASL_CONTINUE) {
            byte[] clientFinal = scram.clientFinal(data(request));
            awaiting = Awaiting.SERVER_FINAL;
            return clientFinal;
        }
        if (step == Awaiting.SERVER_FINAL && code == Authentication.SASL_FINAL) {
            scram.verify(data(request));
            awaiting = Awaiting.OK;
            return null;
        }
        throw outOfTurn(code);
    }

    /** True if {@link #respond} runs PBKDF2 for this request, and so does not belong on an event loop. */
    public boolean isSlow(byte[] request) {
        return awaiting == Awaiting.SERVER_FIRST && request.length >= Integer.BYTES && scram.isSlow(data(request));
    }

    private byte[] onMethod(int code, byte[] request) throws AuthException {
        byte[] response = switch (code) {
            case Authentication.CLEARTEXT_PASSWORD -> cleartext();
            case Authentication.MD5_PASSWORD -> md5(Arrays.copyOfRange(request, Integer.BYTES, request.length));
            case Authentication.SASL -> beginScram(data(request));
            case Authentication.SASL_CONTINUE, Authentication.SASL_FINAL -> throw outOfTurn(code);
            default ->
                throw AuthException.refused("the server asks for authentication method " + code
                        + "; only password, md5 and scram-sha-256 are supported");
        };
        awaiting = code == Authentication.SASL ? Awaiting.SERVER_FIRST : Awaiting.OK;
        return response;
    }

    private byte[] cleartext() throws AuthException {
        String password = secret.password();
        if (password == null) {
            throw cannotAnswer("a cleartext password");
        }
        return (password + '\0').getBytes(UTF_8);
    }

    private byte[] md5(byte[] salt) throws AuthException {
        if (salt.length != Md5.SALT_BYTES) {
            throw AuthException.violation("the server's MD5 salt has " + salt.length + " bytes");
        }
        String hash = secret.md5Hash();
        if (hash == null) {
            throw cannotAnswer("an MD5 password");
        }
        return Md5.answer(hash, salt);
    }

    private byte[] beginScram(String mechanisms) throws AuthException {
        if (!offers(mechanisms, Scram.MECHANISM)) {
            throw AuthException.refused("the server offers SASL without " + Scram.MECHANISM);
        }
        if (secret.password() == null && secret.fixedSalting() == null) {
            throw cannotAnswer("a " + Scram.MECHANISM + " password");
        }
        return scram.initialResponse(endPoint, offers(mechanisms, Scram.BOUND_MECHANISM));
    }

    private static boolean offers(String mechanisms, String wanted) {
        return ('\0' + mechanisms).contains('\0' + wanted + '\0');
    }

    private AuthException cannotAnswer(String method) {
        return AuthException.refused("the server asks for " + method + " for user \"" + user + "\", but "
                + (secret.isEmpty()
                        ? "no password is configured"
                        : "only " + secret + " is configured (wrong password type)"));
    }

    private static AuthException outOfTurn(int code) {
        return AuthException.violation(
                code == Authentication.OK
                        ? "the server sent AuthenticationOk without completing the exchange"
                        : "the server sent authentication request " + code + " out of turn");
    }

    private static String data(byte[] request) {
        return Scram.text(request, Integer.BYTES);
    }
}
