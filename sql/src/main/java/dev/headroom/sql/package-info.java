/** Reads SQL as bytes, without parsing it, to learn what a statement may do. */
@NullMarked
package dev.headroom.sql;

import org.jspecify.annotations.NullMarked;
