/** What a session can hold, as values, and the SQL that reads and restores it. No I/O. */
@NullMarked
package dev.headroom.proxy.state;

import org.jspecify.annotations.NullMarked;
