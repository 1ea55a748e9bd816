/** Evaluates the Ruby, ERB and shell that configuration files use. Nothing is executed. */
@NullMarked
package dev.headroom.planner.script;

import org.jspecify.annotations.NullMarked;
