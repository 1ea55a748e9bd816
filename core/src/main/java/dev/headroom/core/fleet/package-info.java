/** The rules by which instances share one budget of connections. Time is an argument, and I/O is the caller's. */
@NullMarked
package dev.headroom.core.fleet;

import org.jspecify.annotations.NullMarked;
