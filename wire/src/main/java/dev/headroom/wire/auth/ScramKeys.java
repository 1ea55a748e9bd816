package dev.headroom.wire.auth;

import static com.ongres.scram.common.ScramMechanism.SCRAM_SHA_256;

import com.ongres.scram.common.ScramFunctions;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The keys of one password under one salting. A stored verifier lacks the ClientKey, so it can check a proof but not
 * make one. Every good proof reveals that key, though, and from then on these keys can do both.
 */
final class ScramKeys {
    private static final Pattern VERIFIER =
            Pattern.compile("SCRAM-SHA-256\\$([1-9][0-9]*):([^$]+)\\$([^:]+):(.+)", Pattern.DOTALL);

    private final Salting salting;
    private final byte[] storedKey;
    private final byte[] serverKey;
    private volatile byte @Nullable [] clientKey;

    private ScramKeys(Salting salting, byte[] storedKey, byte[] serverKey, byte @Nullable [] clientKey) {
        this.salting = salting;
        this.storedKey = storedKey;
        this.serverKey = serverKey;
        this.clientKey = clientKey;
    }

    static ScramKeys derive(String password, Salting salting) {
        byte[] salted = salting.saltedPassword(password);
        byte[] clientKey = ScramFunctions.clientKey(SCRAM_SHA_256, salted);
        return new ScramKeys(
                salting,
                ScramFunctions.storedKey(SCRAM_SHA_256, clientKey),
                ScramFunctions.serverKey(SCRAM_SHA_256, salted),
                clientKey);
    }

    /** Null if the text is not a well-formed verifier. */
    static @Nullable ScramKeys parse(String stored) {
        Matcher parts = VERIFIER.matcher(stored);
        if (!parts.matches()) {
            return null;
        }
        try {
            Base64.Decoder base64 = Base64.getDecoder();
            var salting = new Salting(Scram.base64(base64.decode(parts.group(2))), Integer.parseInt(parts.group(1)));
            byte[] storedKey = base64.decode(parts.group(3));
            byte[] serverKey = base64.decode(parts.group(4));
            return storedKey.length == Scram.KEY_BYTES && serverKey.length == Scram.KEY_BYTES
                    ? new ScramKeys(salting, storedKey, serverKey, null)
                    : null;
        } catch (IllegalArgumentException e) {
            return null;
        }
    }

    /** Keys that no password has. */
    static ScramKeys mock(Salting salting) {
        return new ScramKeys(salting, new byte[Scram.KEY_BYTES], new byte[Scram.KEY_BYTES], null);
    }

    Salting salting() {
        return salting;
    }

    /** As PostgreSQL stores it. */
    String verifier() {
        return "SCRAM-SHA-256$" + salting.iterations() + ":" + salting.salt() + "$" + Scram.base64(storedKey) + ":"
                + Scram.base64(serverKey);
    }

    byte @Nullable [] clientKey() {
        return clientKey;
    }

    /** Keeps it if it is this verifier's. */
    boolean acceptClientKey(byte[] candidate) {
        boolean fits = MessageDigest.isEqual(storedKey, ScramFunctions.storedKey(SCRAM_SHA_256, candidate));
        if (fits) {
            clientKey = candidate;
        }
        return fits;
    }

    boolean belongTo(String password) {
        ScramKeys candidate = derive(password, salting);
        boolean same = MessageDigest.isEqual(storedKey, candidate.storedKey);
        if (same) {
            clientKey = candidate.clientKey;
        }
        return same;
    }

    boolean acceptProof(byte[] authMessage, byte[] proof) {
        return acceptClientKey(mask(proof, authMessage));
    }

    /** Null while the ClientKey is unknown. */
    byte @Nullable [] proof(byte[] authMessage) {
        byte[] key = clientKey;
        return key == null ? null : mask(key, authMessage);
    }

    byte[] serverSignature(byte[] authMessage) {
        return Scram.hmac(serverKey, authMessage);
    }

    /** XOR with the ClientSignature, which turns the ClientKey into the proof and back. */
    private byte[] mask(byte[] keyOrProof, byte[] authMessage) {
        return ScramFunctions.clientProof(keyOrProof, Scram.hmac(storedKey, authMessage));
    }
}
