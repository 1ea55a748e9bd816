/** The bound on the memory that all clients together can claim. */
@NullMarked
package dev.headroom.proxy.memory;

import org.jspecify.annotations.NullMarked;
