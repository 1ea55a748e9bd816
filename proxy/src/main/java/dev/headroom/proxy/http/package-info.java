/** A small read-only HTTP server. Knows nothing of what it serves. */
@NullMarked
package dev.headroom.proxy.http;

import org.jspecify.annotations.NullMarked;
