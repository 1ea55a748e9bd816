/** What one instance of an application opens. */
@NullMarked
package dev.headroom.planner.apps;

import org.jspecify.annotations.NullMarked;
