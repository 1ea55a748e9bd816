/** A client's way from its first byte to its session. */
@NullMarked
package dev.headroom.proxy.relay.login;

import org.jspecify.annotations.NullMarked;
