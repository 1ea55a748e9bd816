/** LISTEN in transaction mode, by way of one backend for each tenant. */
@NullMarked
package dev.headroom.proxy.relay.listen;

import org.jspecify.annotations.NullMarked;
