/** Which instances run, and how a deploy replaces them. */
@NullMarked
package dev.headroom.planner.platforms;

import org.jspecify.annotations.NullMarked;
