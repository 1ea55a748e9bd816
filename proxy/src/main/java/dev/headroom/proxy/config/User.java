package dev.headroom.proxy.config;

import dev.headroom.core.admission.Lane;
import dev.headroom.core.credentials.PasswordSource;
import org.jspecify.annotations.Nullable;

/**
 * A role as the configuration knows it.
 *
 * @param secret a password, an MD5 hash or a SCRAM verifier, as PostgreSQL writes them
 * @param previousSecret accepted too, while the secret is being changed
 * @param serverPassword gives the password for backends, in place of the secret
 * @param lane the lane of all of this user's requests, whatever they say
 */
public record User(
        String name,
        @Nullable String secret,
        @Nullable Lane lane,
        @Nullable String previousSecret,
        @Nullable PasswordSource serverPassword) {
    public User(String name, @Nullable String secret, @Nullable Lane lane) {
        this(name, secret, lane, null, null);
    }

    User withServerPassword(@Nullable PasswordSource source) {
        return new User(name, secret, lane, previousSecret, source);
    }

    @Override
    public String toString() {
        return name;
    }
}
