/** The rules that turn samples into findings. */
@NullMarked
package dev.headroom.doctor.rules;

import org.jspecify.annotations.NullMarked;
