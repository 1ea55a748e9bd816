/** Passwords for servers that come from a file or a command, and change while the program runs. */
@NullMarked
package dev.headroom.core.credentials;

import org.jspecify.annotations.NullMarked;
