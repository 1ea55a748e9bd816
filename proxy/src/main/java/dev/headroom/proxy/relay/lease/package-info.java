/** One client's hold on a backend: restoring its session, relaying its requests and settling afterwards. */
@NullMarked
package dev.headroom.proxy.relay.lease;

import org.jspecify.annotations.NullMarked;
