/** The demo: writers beside heavy readers, through the proxy, on a throwaway PostgreSQL. */
@NullMarked
package dev.headroom.cli.demo;

import org.jspecify.annotations.NullMarked;
