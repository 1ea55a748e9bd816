/** What a diagnosis says. All of it is plain text, and may hold names that clients chose. */
@NullMarked
package dev.headroom.doctor.finding;

import org.jspecify.annotations.NullMarked;
