/** A proxy that lives as long as one application process: {@code headroom exec}. */
@NullMarked
package dev.headroom.cli.sidecar;

import org.jspecify.annotations.NullMarked;
