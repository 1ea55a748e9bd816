/** Text and YAML with positions. */
@NullMarked
package dev.headroom.planner.files;

import org.jspecify.annotations.NullMarked;
