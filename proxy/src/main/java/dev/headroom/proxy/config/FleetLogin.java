package dev.headroom.proxy.config;

import dev.headroom.core.settings.DatabaseUrl;
import dev.headroom.core.settings.FleetSettings;
import dev.headroom.core.settings.PoolSettings;
import dev.headroom.core.settings.Problems;
import dev.headroom.core.settings.Settings;
import dev.headroom.core.settings.Settings.Value;
import java.util.Objects;
import java.util.Optional;

/** Where the fleet's control connection logs in, and as whom. */
public record FleetLogin(Target target, User user) {
    /** Call it only if there is a budget. A URL with no password takes its user's from the auth file or [users]. */
    public static FleetLogin of(ProxyConfig config) {
        Settings settings = config.source().settings();
        Value<DatabaseUrl> written = url(settings).orElseThrow();
        DatabaseUrl url = written.value();
        String role = Objects.requireNonNull(url.user());
        // A password in database.url is the one that its user is listed with, unless a later one has replaced it.
        User listed = config.directory().forced(role, null);
        boolean ofDefaultTenant = settings.find(FleetSettings.URL).isEmpty();
        return new FleetLogin(
                new Target(
                        url.servers(),
                        url.database(),
                        role,
                        null,
                        TlsSettings.forServer(settings, url, written.origin())),
                url.password() == null
                                || (ofDefaultTenant
                                        && (listed.serverPassword() != null || listed.previousSecret() != null))
                        ? listed
                        : new User(role, url.password(), null));
    }

    static void validate(Settings settings, Problems problems) {
        settings.written(FleetSettings.BUDGET)
                .filter(budget -> url(settings).map(url -> url.value().user()).isEmpty())
                .ifPresent(budget -> problems.add(
                        budget.origin(),
                        "fleet.budget needs a login for its control connection. Name a user in database.url, or set"
                                + " fleet.url."));
    }

    private static Optional<Value<DatabaseUrl>> url(Settings settings) {
        return settings.written(FleetSettings.URL).or(() -> settings.written(PoolSettings.URL));
    }
}
