package dev.headroom.proxy.config;

import dev.headroom.core.admission.PoolLimits;
import java.util.Map;

/**
 * What a login leads to.
 *
 * @param defaultTenant outside the residency limit
 * @param serverUser whose secret opens backends: the client's user, unless the database forces one
 * @param parameters startup parameters that the configuration gives every client; a client's own come on top
 */
public record Route(
        TenantId tenant,
        boolean defaultTenant,
        PoolLimits limits,
        PoolMode mode,
        Target target,
        User serverUser,
        Map<String, String> parameters) {}
