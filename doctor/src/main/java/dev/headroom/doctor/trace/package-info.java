/** The time that requests spent in connection checkout, from exported traces. */
@NullMarked
package dev.headroom.doctor.trace;

import org.jspecify.annotations.NullMarked;
