/** The administration console: the database named pgbouncer. */
@NullMarked
package dev.headroom.proxy.console;

import org.jspecify.annotations.NullMarked;
