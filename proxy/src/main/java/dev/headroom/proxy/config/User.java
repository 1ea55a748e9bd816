package dev.headroom.proxy.config;

import dev.headroom.core.admission.Lane;
import org.jspecify.annotations.Nullable;

/**
 * A role as the configuration knows it.
 *
 * @param secret a password, an MD5 hash or a SCRAM verifier, as PostgreSQL writes them
 * @param lane the lane of all of this user's requests, whatever they say
 */
public record User(
        String name, @Nullable String secret, @Nullable Lane lane) {
    @Override
    public String toString() {
        return name;
    }
}
