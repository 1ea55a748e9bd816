/** What the tenant registry says of a tenant, as plain values that both front ends use. */
@NullMarked
package dev.headroom.core.tenancy;

import org.jspecify.annotations.NullMarked;
