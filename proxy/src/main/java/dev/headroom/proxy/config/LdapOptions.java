package dev.headroom.proxy.config;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An LDAP server and how to ask it, as in PostgreSQL's pg_hba.conf. With a base DN the user is searched for and then
 * bound; without one, the DN is the prefix, the user's name and the suffix.
 *
 * @param servers host names, to try in order
 * @param ldaps TLS from the first byte
 * @param searchFilter holds {@code $username}, for the escaped name
 */
public record LdapOptions(
        List<String> servers,
        int port,
        boolean ldaps,
        boolean startTls,
        String prefix,
        String suffix,
        @Nullable String baseDn,
        @Nullable String bindDn,
        @Nullable String bindPassword,
        String searchFilter,
        Scope scope) {
    /** How far below the base DN a search looks. */
    public enum Scope {
        BASE,
        ONE,
        SUB
    }

    @Override
    public String toString() {
        return "LDAP at " + String.join(" ", servers) + ", port " + port;
    }
}
