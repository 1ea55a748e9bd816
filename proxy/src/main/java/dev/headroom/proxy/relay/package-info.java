/** Clients, backends and what passes between them, in a package for each stage. Each object belongs to one event loop at a time. */
@NullMarked
package dev.headroom.proxy.relay;

import org.jspecify.annotations.NullMarked;
