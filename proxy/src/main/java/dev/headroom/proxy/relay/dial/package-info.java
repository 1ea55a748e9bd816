/** Opening connections to PostgreSQL. */
@NullMarked
package dev.headroom.proxy.relay.dial;

import org.jspecify.annotations.NullMarked;
