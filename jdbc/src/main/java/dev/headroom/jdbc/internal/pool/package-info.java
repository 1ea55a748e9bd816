/** Not API. Joins admission to threads that block: loading tenants, waiting, connecting and closing. */
@NullMarked
package dev.headroom.jdbc.internal.pool;

import org.jspecify.annotations.NullMarked;
