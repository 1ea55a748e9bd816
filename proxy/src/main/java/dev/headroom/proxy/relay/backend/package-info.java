/** An open connection to PostgreSQL, and the replies that it owes. */
@NullMarked
package dev.headroom.proxy.relay.backend;

import org.jspecify.annotations.NullMarked;
