/** Short reads from several clients that share a backend. */
@NullMarked
package dev.headroom.proxy.relay.batch;

import org.jspecify.annotations.NullMarked;
