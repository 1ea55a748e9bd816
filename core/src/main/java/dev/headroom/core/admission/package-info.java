/** The admission rules: who gets a connection, when, and who waits. Time is an argument and I/O is the caller's. */
@NullMarked
package dev.headroom.core.admission;

import org.jspecify.annotations.NullMarked;
