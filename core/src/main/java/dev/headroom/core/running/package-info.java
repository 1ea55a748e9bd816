/** The limit on what runs at once on a server, apart from what is open. Time is an argument, and I/O is the caller's. */
@NullMarked
package dev.headroom.core.running;

import org.jspecify.annotations.NullMarked;
