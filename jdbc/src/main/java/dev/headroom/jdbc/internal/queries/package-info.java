/** Feeds the statistics about queries from what borrowers run. */
@NullMarked
package dev.headroom.jdbc.internal.queries;

import org.jspecify.annotations.NullMarked;
