/** Event loops and sockets. Knows nothing of PostgreSQL. */
@NullMarked
package dev.headroom.proxy.io;

import org.jspecify.annotations.NullMarked;
