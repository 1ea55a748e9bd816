/** The arithmetic of connections. It reads no file. */
@NullMarked
package dev.headroom.planner.model;

import org.jspecify.annotations.NullMarked;
