/** Benchmarks of the JDBC pool beside HikariCP, Agroal and BeeCP. */
@NullMarked
package dev.headroom.bench.jdbc;

import org.jspecify.annotations.NullMarked;
