/** Tenant pools behind {@link javax.sql.DataSource}. Start at {@link dev.headroom.jdbc.Headroom}. */
@NullMarked
package dev.headroom.jdbc;

import org.jspecify.annotations.NullMarked;
