/** Joins the planner to the proxy's readers, a live server and the terminal. */
@NullMarked
package dev.headroom.cli.plan;

import org.jspecify.annotations.NullMarked;
