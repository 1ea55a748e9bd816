/** Answers whether a fleet fits its server. */
@NullMarked
package dev.headroom.planner;

import org.jspecify.annotations.NullMarked;
