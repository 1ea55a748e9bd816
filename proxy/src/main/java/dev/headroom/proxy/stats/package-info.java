/** Counts of traffic that cost a request no lock and no write to shared memory. */
@NullMarked
package dev.headroom.proxy.stats;

import org.jspecify.annotations.NullMarked;
