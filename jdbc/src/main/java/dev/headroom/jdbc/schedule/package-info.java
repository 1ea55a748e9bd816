/** The durable schedule of due work in the platform database. */
@NullMarked
package dev.headroom.jdbc.schedule;

import org.jspecify.annotations.NullMarked;
