/** Settings: their declarations, the places they are read from, and their validation. */
@NullMarked
package dev.headroom.core.settings;

import org.jspecify.annotations.NullMarked;
