/** Cancel requests, from a client's key to the backend that runs its statement. */
@NullMarked
package dev.headroom.proxy.relay.cancel;

import org.jspecify.annotations.NullMarked;
