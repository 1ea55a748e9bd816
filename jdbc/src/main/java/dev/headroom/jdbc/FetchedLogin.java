package dev.headroom.jdbc;

import static java.util.Objects.requireNonNull;

import dev.headroom.core.credentials.FetchedPassword;
import dev.headroom.core.credentials.FetchedPasswords;
import dev.headroom.core.credentials.PasswordSource;
import dev.headroom.core.settings.JdbcSettings;
import dev.headroom.core.settings.Origin;
import dev.headroom.core.settings.PoolSettings;
import dev.headroom.core.settings.Settings;
import dev.headroom.core.settings.Settings.Value;
import dev.headroom.jdbc.internal.session.Address;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.sql.SQLException;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGProperty;

/** The default tenant's login, with the password that a file or a command gives. */
final class FetchedLogin implements Credentials.Source {
    private static final String INVALID_AUTHORIZATION_CLASS = "28";

    private final Credentials.@Nullable Source user;
    private final FetchedPassword password;
    private final String source;
    private final long patienceNanos;

    private FetchedLogin(
            Credentials.@Nullable Source user, FetchedPassword password, String source, long patienceNanos) {
        this.user = user;
        this.password = password;
        this.source = source;
        this.patienceNanos = patienceNanos;
    }

    /** Empty, or the one that the settings name. */
    static Set<PasswordSource> sources(Settings settings) {
        Optional<Value<String>> own = settings.written(JdbcSettings.PASSWORD_FILE)
                .map(file -> new Value<>(
                        file.value(),
                        file.spelling(),
                        Origin.named(file.origin().place()),
                        false));
        PasswordSource source = own.isPresent()
                ? PasswordSource.of(settings, own, Optional.empty(), "")
                : PasswordSource.ofUrl(settings);
        return source == null ? Set.of() : Set.of(source);
    }

    /** The application's own credentials, unless the settings name a source for their password. */
    static Credentials.@Nullable Source over(
            Credentials.@Nullable Source own, Settings settings, FetchedPasswords passwords) {
        long patience = settings.get(PoolSettings.CONNECT_TIMEOUT).toNanos();
        return sources(settings).stream()
                .<Credentials.Source>map(
                        source -> new FetchedLogin(own, passwords.of(source), source.setting(), patience))
                .findFirst()
                .orElse(own);
    }

    @Override
    public Credentials current() throws IOException, SQLException {
        return new Credentials(user == null ? null : user.current().user(), await(password.current()));
    }

    /** If the server has refused a fetched password, fetches again. Returns whether there is another to try. Blocks. */
    static boolean hasReplaced(Credentials.@Nullable Source credentials, Address tried, @Nullable Throwable failure) {
        String rejected = tried.get(PGProperty.PASSWORD);
        if (!(credentials instanceof FetchedLogin login) || rejected == null || !isRejection(failure)) {
            return false;
        }
        try {
            return !login.await(login.password.after(rejected)).equals(rejected);
        } catch (IOException stillRunning) {
            return false;
        }
    }

    private static boolean isRejection(@Nullable Throwable failure) {
        return failure instanceof SQLException refusal
                ? String.valueOf(refusal.getSQLState()).startsWith(INVALID_AUTHORIZATION_CLASS)
                : failure != null && isRejection(failure.getCause());
    }

    private String await(CompletableFuture<String> fetch) throws IOException {
        try {
            return fetch.get(patienceNanos, TimeUnit.NANOSECONDS);
        } catch (ExecutionException e) {
            throw new IOException(requireNonNull(e.getCause()).getMessage(), e);
        } catch (TimeoutException e) {
            throw new IOException(source + " has not finished", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
    }
}
