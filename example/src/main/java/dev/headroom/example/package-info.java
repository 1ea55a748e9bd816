/** A service that keeps notes, with a database for each tenant. */
@NullMarked
package dev.headroom.example;

import org.jspecify.annotations.NullMarked;
