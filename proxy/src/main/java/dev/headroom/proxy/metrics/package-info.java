/** What is served at /metrics. */
@NullMarked
package dev.headroom.proxy.metrics;

import org.jspecify.annotations.NullMarked;
