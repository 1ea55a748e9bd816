/** The metrics that both front ends export, as declarations and plain values. */
@NullMarked
package dev.headroom.core.metrics;

import org.jspecify.annotations.NullMarked;
