/** Not API. One connection to PostgreSQL: opening it, knowing what was done to it, and undoing that. */
@NullMarked
package dev.headroom.jdbc.internal.session;

import org.jspecify.annotations.NullMarked;
