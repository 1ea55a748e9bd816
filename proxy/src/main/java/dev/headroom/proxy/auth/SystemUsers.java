package dev.headroom.proxy.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import com.sun.security.auth.module.UnixSystem;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The operating system's users, by number. */
public final class SystemUsers {
    private static final Logger LOG = LoggerFactory.getLogger(SystemUsers.class);
    private static final int PATIENCE_SECONDS = 10;
    private static final LoadingCache<Integer, Optional<String>> NAMES = Caffeine.newBuilder()
            .expireAfterWrite(Duration.ofSeconds(5))
            .maximumSize(1024)
            .executor(Runnable::run)
            .build(SystemUsers::ask);

    private SystemUsers() {}

    /** Whether this process runs as that user. */
    public static boolean isOwn(int uid) {
        UnixSystem system = new UnixSystem();
        // Java 17 reports root for a user who has no name, as is common in containers.
        return system.getUsername() != null && uid == (int) system.getUid();
    }

    /** Null if the user has no name. */
    public static @Nullable String name(int uid) {
        return NAMES.get(uid).orElse(null);
    }

    /** Java has no call for this, and reading /etc/passwd would miss users from a directory. */
    private static Optional<String> ask(int uid) throws InterruptedException {
        try {
            Process id = new ProcessBuilder("id", "-nu", Integer.toUnsignedString(uid))
                    .redirectError(Redirect.DISCARD)
                    .start();
            try {
                return id.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS) && id.exitValue() == 0
                        ? Optional.of(new String(id.getInputStream().readAllBytes(), UTF_8).strip())
                        : Optional.empty();
            } finally {
                id.destroy();
            }
        } catch (IOException e) {
            LOG.warn("Cannot look up the system user {}: {}", uid, e.getMessage());
            return Optional.empty();
        }
    }
}
