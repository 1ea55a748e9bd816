/** Turns the answers of a console or a server into samples. The caller supplies the connection. */
@NullMarked
package dev.headroom.doctor.sampling;

import org.jspecify.annotations.NullMarked;
