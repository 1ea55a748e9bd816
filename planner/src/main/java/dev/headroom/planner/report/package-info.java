/** A plan for people and for programs. */
@NullMarked
package dev.headroom.planner.report;

import org.jspecify.annotations.NullMarked;
