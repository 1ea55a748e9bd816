/** A tenant's pool as the proxy keeps it: the way there, the wait, and the loops that serve it. */
@NullMarked
package dev.headroom.proxy.relay.tenant;

import org.jspecify.annotations.NullMarked;
