/** Publishes the shared metrics through Micrometer, which is an optional dependency. */
@NullMarked
package dev.headroom.jdbc.internal.metrics;

import org.jspecify.annotations.NullMarked;
