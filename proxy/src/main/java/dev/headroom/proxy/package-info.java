/** The wire-protocol front end. */
@NullMarked
package dev.headroom.proxy;

import org.jspecify.annotations.NullMarked;
