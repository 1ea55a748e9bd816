/** A logged-in client: its place, its messages, and how a request comes by a backend. */
@NullMarked
package dev.headroom.proxy.relay.client;

import org.jspecify.annotations.NullMarked;
