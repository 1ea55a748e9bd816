/** The connections, files and clock of {@code headroom doctor}. */
@NullMarked
package dev.headroom.cli.doctor;

import org.jspecify.annotations.NullMarked;
