/** What a pooler and a server looked like at one moment, whoever looked. */
@NullMarked
package dev.headroom.doctor.sample;

import org.jspecify.annotations.NullMarked;
