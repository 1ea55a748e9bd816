/** What an operator can do to a running proxy. */
@NullMarked
package dev.headroom.proxy.relay.control;

import org.jspecify.annotations.NullMarked;
