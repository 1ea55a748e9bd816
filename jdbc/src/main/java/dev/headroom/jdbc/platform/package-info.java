/** How Headroom's own tables are made and reached in the platform database. */
@NullMarked
package dev.headroom.jdbc.platform;

import org.jspecify.annotations.NullMarked;
