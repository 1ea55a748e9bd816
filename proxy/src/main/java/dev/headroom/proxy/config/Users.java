package dev.headroom.proxy.config;

import static dev.headroom.core.settings.PoolSettings.URL;

import dev.headroom.core.settings.Excerpt;
import dev.headroom.core.settings.Origin;
import dev.headroom.core.settings.Problems;
import dev.headroom.core.settings.Settings;
import dev.headroom.core.settings.Settings.Value;
import dev.headroom.core.settings.SettingsException;
import dev.headroom.wire.auth.Secret;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The users of the auth file, the URL and the [users] tables together. A later secret replaces an earlier one. */
final class Users {
    private static final Pattern MD5_HASH = Pattern.compile("md5[0-9a-f]{32}");

    /**
     * @param listed every listed user, for those that backends log in as
     * @param admitted the names of those who may log in
     * @param anyUser whether other names may too
     */
    record Known(Map<String, User> listed, Set<String> admitted, boolean anyUser) {}

    private record Listed(User user, Origin origin) {}

    private final Map<String, Listed> listed = new TreeMap<>();
    private final Settings settings;
    private final AuthType authType;
    private final Problems problems;

    Users(Settings settings, FileStamps files, Problems problems) {
        this.settings = settings;
        this.authType = settings.get(AuthSettings.TYPE);
        this.problems = problems;
        settings.written(AuthSettings.USER_FILE)
                .ifPresent(file -> FilePaths.read(file, files, problems, this::readAuthFile));
        settings.written(URL).ifPresent(url -> {
            if (url.value().user() != null) {
                add(new User(url.value().user(), url.value().password(), null), url.origin());
            }
        });
        settings.byName(UserSettings.PASSWORD)
                .forEach((name, secret) -> add(new User(name, secret.value(), null), secret.origin()));
        settings.byName(UserSettings.LANE)
                .forEach((name, lane) -> add(new User(name, null, lane.value()), lane.origin()));
        settings.byName(UserSettings.PREVIOUS_PASSWORD).forEach(this::addPrevious);
    }

    private void addPrevious(String name, Value<String> previous) {
        Listed entry = listed.get(name);
        String secret = entry == null ? null : entry.user().secret();
        String subject = "the previous_password of user \"" + Excerpt.of(name) + "\" ";
        if (entry == null || secret == null) {
            problems.add(previous.origin(), subject + "needs a password beside it, in [users] or in auth_file.");
        } else if (obstacle(previous.value()) != null) {
            problems.add(previous.origin(), subject + "is of no use: " + obstacle(previous.value()) + ".");
        } else if (authType != AuthType.PLAIN
                && !Secret.parse(name, secret).sharesAnExchangeWith(Secret.parse(name, previous.value()))) {
            problems.add(
                    previous.origin(),
                    subject + "cannot be checked in one exchange with its password. Beside a SCRAM verifier, give a"
                            + " plain password, or a verifier with the same salt and iterations.");
        } else {
            listed.put(
                    name,
                    new Listed(new User(name, secret, entry.user().lane(), previous.value(), null), entry.origin()));
        }
    }

    private void readAuthFile(Path file) {
        if (Files.notExists(file)) {
            throw new SettingsException(Excerpt.of(file.toString())
                    + " cannot be read: there is no such file. If it is written only when the service starts, name"
                    + " another in its place with --set " + AuthSettings.USER_FILE.key() + "=FILE.");
        }
        AuthFile.read(file, this::add);
    }

    private void add(User user, Origin origin) {
        Listed earlier = listed.get(user.name());
        listed.put(
                user.name(),
                earlier != null && user.secret() == null
                        ? new Listed(new User(user.name(), earlier.user().secret(), user.lane()), earlier.origin())
                        : new Listed(user, origin));
    }

    /** @throws SettingsException with all problems so far, or if nobody could log in */
    Known known(boolean ini) {
        problems.throwIfProblems();
        Set<String> admitted = admitted();
        boolean anyUser = authType == AuthType.ANY || (!ini && authType == AuthType.TRUST);
        boolean lookedUp = settings.find(AuthSettings.USER).isPresent()
                || !settings.byName(DatabaseSettings.AUTH_USER).isEmpty();
        if (admitted.isEmpty() && !anyUser && !lookedUp && (needsSecret() || authType == AuthType.TRUST)) {
            throw new SettingsException(nobodyCanLogIn(ini));
        }
        return new Known(
                listed.values().stream()
                        .map(Listed::user)
                        .collect(Collectors.toUnmodifiableMap(User::name, user -> user)),
                admitted,
                anyUser);
    }

    private boolean needsSecret() {
        return authType == AuthType.SCRAM_SHA_256 || authType == AuthType.MD5 || authType == AuthType.PLAIN;
    }

    private String nobodyCanLogIn(boolean ini) {
        String need = switch (authType) {
            case SCRAM_SHA_256 -> "a password or a SCRAM verifier";
            case TRUST -> "a line in auth_file";
            default -> "a password";
        };
        String remedy = ini
                ? "Set auth_file to a file with a line \"user\" \"password\" for each."
                : "Put one in the database URL, in [users.NAME] or in proxy.auth_file, or ask for none with"
                        + " --set proxy.auth_type=trust.";
        Value<AuthType> written = settings.written(AuthSettings.TYPE).orElseThrow();
        return "Nobody could log in: " + written.spelling() + " = "
                + AuthSettings.TYPE.type().toToml(authType) + " (" + written.origin() + ") needs " + need
                + ", and no user has one. " + remedy;
    }

    /** Returns those who can log in, and gives notice of each who cannot. */
    private Set<String> admitted() {
        Set<String> admitted = new HashSet<>();
        listed.forEach((name, entry) -> {
            String obstacle = obstacle(entry.user().secret());
            if (obstacle == null) {
                admitted.add(name);
            } else {
                problems.notice(entry.origin(), "user \"" + Excerpt.of(name) + "\" cannot log in: " + obstacle + ".");
            }
        });
        return Set.copyOf(admitted);
    }

    private @Nullable String obstacle(@Nullable String secret) {
        if (secret == null) {
            return needsSecret() ? "it has no password" : null;
        }
        return authType == AuthType.SCRAM_SHA_256 && MD5_HASH.matcher(secret).matches()
                ? "scram-sha-256 cannot check an MD5 hash"
                : null;
    }
}
