/** The tenant registry in the platform database. */
@NullMarked
package dev.headroom.jdbc.registry;

import org.jspecify.annotations.NullMarked;
