/** What a pooler or the JDBC pool opens. */
@NullMarked
package dev.headroom.planner.poolers;

import org.jspecify.annotations.NullMarked;
