/** Which of several servers to use, and when to leave one. Time is an argument, and I/O is the caller's. */
@NullMarked
package dev.headroom.core.failover;

import org.jspecify.annotations.NullMarked;
