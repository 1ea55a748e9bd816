/** Runs an instance's membership of the fleet against PostgreSQL. The front end supplies the connection. */
@NullMarked
package dev.headroom.fleet;

import org.jspecify.annotations.NullMarked;
