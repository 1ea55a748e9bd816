/** A throwaway PostgreSQL server for the demo, the benchmarks and the tests. */
@NullMarked
package dev.headroom.embedded;

import org.jspecify.annotations.NullMarked;
