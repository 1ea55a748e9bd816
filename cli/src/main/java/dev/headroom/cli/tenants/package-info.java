/** The tenant registry, for the proxy and on the command line. */
@NullMarked
package dev.headroom.cli.tenants;

import org.jspecify.annotations.NullMarked;
