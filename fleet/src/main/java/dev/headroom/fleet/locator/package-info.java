/** Runs an election among servers against PostgreSQL, and sends connections to the winner. The front end supplies the sockets. */
@NullMarked
package dev.headroom.fleet.locator;

import org.jspecify.annotations.NullMarked;
