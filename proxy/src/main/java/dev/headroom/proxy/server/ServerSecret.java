package dev.headroom.proxy.server;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.headroom.core.credentials.FetchedPassword;
import dev.headroom.wire.auth.Secret;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What a connection logs in to a server with.
 *
 * @param previous is tried if the server rejects the secret
 * @param fetched takes the place of both
 */
public record ServerSecret(
        String role,
        Secret secret,
        Secret previous,
        @Nullable FetchedPassword fetched) {
    /** Deriving a password's keys is slow, and a token is of no use once the next has come. */
    private static final Cache<List<String>, Secret> FETCHED = Caffeine.newBuilder()
            .expireAfterAccess(Duration.ofMinutes(10))
            .executor(Runnable::run)
            .build();

    /** One try. The password is the fetched one that the secret stands for. */
    record Attempt(Secret secret, @Nullable String password) {}

    /** What the next login would begin with, without waiting for it. */
    public Secret known() {
        String password = fetched == null ? null : fetched.known();
        return password == null ? secret : attempt(password).secret();
    }

    CompletableFuture<Attempt> first() {
        return fetched == null
                ? CompletableFuture.completedFuture(new Attempt(secret, null))
                : fetched.current().thenApply(this::attempt);
    }

    /** Completes with nothing if there is no other to try. */
    CompletableFuture<Optional<Attempt>> after(Attempt rejected) {
        String password = rejected.password();
        if (fetched == null || password == null) {
            return CompletableFuture.completedFuture(
                    previous.equals(Secret.NONE) ? Optional.empty() : Optional.of(new Attempt(previous, null)));
        }
        return fetched.after(password)
                .thenApply(next -> next.equals(password) ? Optional.empty() : Optional.of(attempt(next)));
    }

    private Attempt attempt(String password) {
        return new Attempt(FETCHED.get(List.of(role, password), unused -> Secret.ofPassword(role, password)), password);
    }
}
