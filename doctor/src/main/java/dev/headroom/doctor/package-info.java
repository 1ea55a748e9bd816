/** What is short of connections in a live system. Samples go into a {@link History}, and a diagnosis comes out. */
@NullMarked
package dev.headroom.doctor;

import org.jspecify.annotations.NullMarked;
