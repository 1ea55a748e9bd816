package dev.headroom.core.admission;

import java.time.Duration;

/**
 * The limits that span tenants. {@link Integer#MAX_VALUE} means no limit.
 *
 * @param maxConnections the common cap, of which tenants get max-min fair shares
 * @param maxResident named tenants loaded at once
 * @param wokenLifetime how long a tenant loaded for due work is safe from unloading
 */
public record AdmissionLimits(int maxConnections, int maxResident, Duration wokenLifetime) {}
