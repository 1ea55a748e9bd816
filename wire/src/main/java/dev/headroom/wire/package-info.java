/** PostgreSQL's frontend/backend protocol, version 3. Messages carry PostgreSQL's own names. */
@NullMarked
package dev.headroom.wire;

import org.jspecify.annotations.NullMarked;
