package dev.headroom.proxy.config;

import dev.headroom.core.settings.Findings;
import dev.headroom.core.settings.Settings;
import java.util.List;

/** Puts the authentication settings and the files that they name together. */
final class AuthPolicies {
    private AuthPolicies() {}

    static AuthPolicy read(Settings settings, Findings findings) {
        AuthType type = settings.get(AuthSettings.TYPE);
        return new AuthPolicy(
                List.of(),
                type == AuthType.HBA || type == AuthType.LDAP ? AuthRule.REJECT : new AuthRule(type, null, null),
                settings.get(AuthSettings.SCRAM_ITERATIONS));
    }
}
