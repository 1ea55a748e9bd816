/** Which server a read goes to, so that it misses no commit. Time is an argument, and I/O is the caller's. */
@NullMarked
package dev.headroom.core.replicas;

import org.jspecify.annotations.NullMarked;
