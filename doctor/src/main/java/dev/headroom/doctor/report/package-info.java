/** An examination, for terminals and for programs. */
@NullMarked
package dev.headroom.doctor.report;

import org.jspecify.annotations.NullMarked;
