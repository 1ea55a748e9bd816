/** What the names in a database hide, read from its catalog and kept up to date. The caller runs the queries. */
@NullMarked
package dev.headroom.sql.catalog;

import org.jspecify.annotations.NullMarked;
