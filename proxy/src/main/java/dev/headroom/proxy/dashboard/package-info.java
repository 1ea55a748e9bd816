/** The dashboard's samples and what it serves. The page itself is in this package's resources. */
@NullMarked
package dev.headroom.proxy.dashboard;

import org.jspecify.annotations.NullMarked;
