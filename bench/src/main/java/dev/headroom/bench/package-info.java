/** The benchmark command: Headroom beside PgBouncer and a direct connection. docs/benchmarks.md gives the method. */
@NullMarked
package dev.headroom.bench;

import org.jspecify.annotations.NullMarked;
