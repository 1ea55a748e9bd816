package dev.headroom.wire.auth;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.security.MessageDigest;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A user's password, MD5 hash or SCRAM verifier. Thread-safe, and meant to be kept: it remembers the keys that PBKDF2
 * gave it, and the ClientKey of a client's login, without which a verifier cannot log in to a server.
 */
public final class Secret {
    /** No password matches it. */
    public static final Secret NONE = new Secret(null, null, null);

    private static final Pattern MD5_HASH = Pattern.compile(Md5.PREFIX + "[0-9a-f]{32}");

    /** One salting per server is the norm. The bound is for a server that sends a new salt each time. */
    private static final int MAX_SALTINGS = 1024;

    private final @Nullable String password;
    private final @Nullable String md5Hash;
    private final @Nullable ScramKeys verifier;
    private final Map<Salting, ScramKeys> derived = new ConcurrentHashMap<>();
    private volatile @Nullable Boolean verifierIsOfEmptyPassword;

    private Secret(@Nullable String password, @Nullable String md5Hash, @Nullable ScramKeys verifier) {
        this.password = password;
        this.md5Hash = md5Hash;
        this.verifier = verifier;
    }

    /** As in PostgreSQL, text that is not a well-formed hash or verifier is a plain password. Never slow. */
    public static Secret parse(String user, String stored) {
        if (stored.isEmpty() || stored.equals(Md5.PREFIX + Md5.hash(user, ""))) {
            return NONE;
        }
        if (MD5_HASH.matcher(stored).matches()) {
            return new Secret(null, stored.substring(Md5.PREFIX.length()), null);
        }
        ScramKeys verifier = ScramKeys.parse(stored);
        return verifier != null ? new Secret(null, null, verifier) : ofPassword(user, stored);
    }

    /** Takes the text for a password, whatever it looks like. */
    public static Secret ofPassword(String user, String password) {
        return new Secret(password, Md5.hash(user, password), null);
    }

    /**
     * All that a secret knows, for another process. What it lacks is empty.
     *
     * @param hash an MD5 hash or a verifier, as PostgreSQL stores it
     * @param clientKey raw
     */
    public record Exported(String password, String hash, String clientKey) {
        @Override
        public String toString() {
            return "a secret";
        }
    }

    public Exported export() {
        if (verifier == null) {
            return new Exported(
                    requireNonNullElse(password, ""),
                    password != null || md5Hash == null ? "" : Md5.PREFIX + md5Hash,
                    "");
        }
        byte[] key = verifier.clientKey();
        return new Exported("", verifier.verifier(), key == null ? "" : new String(key, ISO_8859_1));
    }

    /** Takes the other's ClientKey, if this is the verifier that it belongs to. */
    public void learnFrom(Exported other) {
        if (verifier != null && !other.clientKey.isEmpty()) {
            verifier.acceptClientKey(other.clientKey.getBytes(ISO_8859_1));
        }
    }

    /** Such a secret cannot check an MD5 response. */
    public boolean isVerifier() {
        return verifier != null;
    }

    /** Whether one exchange can check both. SCRAM offers a single salt, and has no use for an MD5 hash. */
    public boolean sharesAnExchangeWith(Secret other) {
        return password != null || other.password != null || Objects.equals(fixedSalting(), other.fixedSalting());
    }

    /** Checks a password that came in the clear. A refusal always costs a run of PBKDF2, whatever kind of secret it is. */
    public boolean matches(String user, String candidate, int iterations) {
        if (verifier != null) {
            return verifier.belongTo(candidate);
        }
        boolean same = password != null
                ? isSame(candidate, password)
                : isSame(Md5.hash(user, candidate), md5Hash == null ? "" : md5Hash);
        if (!same) {
            Salting.forName(user, iterations).saltedPassword(candidate);
        }
        return same;
    }

    /** Its time depends on the length of the first alone. */
    private static boolean isSame(String candidate, String known) {
        return MessageDigest.isEqual(candidate.getBytes(UTF_8), known.getBytes(UTF_8));
    }

    boolean isEmpty() {
        return md5Hash == null && verifier == null;
    }

    @Nullable
    String password() {
        return password;
    }

    @Nullable
    String md5Hash() {
        return md5Hash;
    }

    /** The salting of a stored verifier, which works with no other. Null for the other kinds. */
    @Nullable
    Salting fixedSalting() {
        return verifier == null ? null : verifier.salting();
    }

    boolean needsPbkdf2(Salting salting) {
        if (password != null) {
            return !derived.containsKey(salting);
        }
        return salting.equals(fixedSalting()) && verifierIsOfEmptyPassword == null;
    }

    /** Null if this secret has no keys for that salting. Slow if {@link #needsPbkdf2} says so. */
    @Nullable
    ScramKeys keys(Salting salting) {
        if (password != null) {
            return derive(password, salting);
        }
        return verifier != null && salting.equals(verifier.salting()) && !isOfEmptyPassword(verifier) ? verifier : null;
    }

    private ScramKeys derive(String plain, Salting salting) {
        ScramKeys known = derived.get(salting);
        if (known != null) {
            return known;
        }
        if (derived.size() >= MAX_SALTINGS) {
            derived.clear();
        }
        return derived.computeIfAbsent(salting, unused -> ScramKeys.derive(plain, salting));
    }

    /** Only PBKDF2 can tell, so this waits for the first use: a file of many users then loads at once. */
    private boolean isOfEmptyPassword(ScramKeys keys) {
        Boolean empty = verifierIsOfEmptyPassword;
        if (empty == null) {
            empty = keys.belongTo("");
            verifierIsOfEmptyPassword = empty;
        }
        return empty;
    }

    /** The kind of secret, never its value. */
    @Override
    public String toString() {
        if (password != null) {
            return "a plain password";
        }
        if (verifier != null) {
            return "a SCRAM verifier";
        }
        return md5Hash != null ? "an MD5 hash" : "an empty password";
    }
}
