package dev.headroom.proxy.server;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.headroom.core.credentials.FetchedPasswords;
import dev.headroom.core.credentials.PasswordSource;
import dev.headroom.proxy.config.User;
import dev.headroom.wire.auth.Secret;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Secrets, which are kept because they gain keys with use, and which of them opens each backend. Thread-safe. */
public final class Keyring {
    private static final int MAX_PARSED = 100_000;

    private record Stored(String user, String text) {}

    public final FetchedPasswords passwords = new FetchedPasswords(LoggerFactory.getLogger(Keyring.class)::warn);

    /** Logins of clients that still use a previous password. */
    public final LongAdder previousLogins = new LongAdder();

    private final Cache<Stored, Secret> parsed = Caffeine.newBuilder()
            .maximumSize(MAX_PARSED)
            .executor(Runnable::run)
            .build();

    /** For users with no configured secret: that of their latest login, for as long as a client or a backend needs it. */
    private final Map<ServerLogin, Secret> learned = Collections.synchronizedMap(new WeakHashMap<>());

    public Secret parse(String user, @Nullable String stored) {
        return stored == null ? Secret.NONE : parsed.get(new Stored(user, stored), key -> Secret.parse(user, stored));
    }

    public ServerSecret forServer(ServerLogin login) {
        return forServer(login.user(), learned.getOrDefault(login.with(Map.of()), Secret.NONE));
    }

    /** @param otherwise for a user with no configured secret */
    ServerSecret forServer(User user, Secret otherwise) {
        Secret configured = configured(user);
        PasswordSource source = user.serverPassword();
        return source != null
                ? new ServerSecret(user.name(), Secret.NONE, Secret.NONE, passwords.of(source))
                : new ServerSecret(
                        user.name(),
                        configured.equals(Secret.NONE) ? otherwise : configured,
                        parse(user.name(), user.previousSecret()),
                        null);
    }

    private Secret configured(User user) {
        return parse(user.name(), user.secret());
    }

    public void learn(ServerLogin login, Secret secret) {
        if (configured(login.user()).equals(Secret.NONE) && !secret.equals(Secret.NONE)) {
            learned.put(login, secret);
        }
    }

    /** What clients' logins have taught about this one, and the configuration does not say. The learned secret is first. */
    public List<Secret.Exported> export(ServerLogin login) {
        return Stream.concat(
                        Stream.of(learned.getOrDefault(login.with(Map.of()), Secret.NONE)),
                        listed(login.user()).filter(Secret::isVerifier))
                .map(Secret::export)
                .toList();
    }

    /**
     * Takes in what another process has {@linkplain #export exported}.
     *
     * @param asClient the login is that of the client's own user, whose password the learned secret is
     */
    public void adopt(ServerLogin login, List<Secret.Exported> exported, boolean asClient) {
        String user = login.user().name();
        if (asClient && !exported.isEmpty() && !learned.containsKey(login)) {
            Secret.Exported first = exported.get(0);
            learn(
                    login,
                    first.password().isEmpty() ? parse(user, first.hash()) : Secret.ofPassword(user, first.password()));
        }
        Stream.concat(Stream.ofNullable(learned.get(login)), listed(login.user()))
                .forEach(secret -> exported.forEach(secret::learnFrom));
    }

    private Stream<Secret> listed(User user) {
        return Stream.of(configured(user), parse(user.name(), user.previousSecret()));
    }

    /** A reload has sent a client elsewhere. What a newer login has left there stays. */
    public void carry(ServerLogin from, ServerLogin to) {
        Secret secret = learned.get(from);
        if (secret != null && from.user().name().equals(to.user().name())) {
            learned.putIfAbsent(to, secret);
        }
    }
}
