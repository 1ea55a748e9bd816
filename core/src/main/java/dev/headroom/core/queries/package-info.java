/**
 * Which statements hold connections, and the throttles that limit them. A {@code StatementTimer} times one client's
 * statements into its thread's {@code QueryRecorder}, which is emptied into the {@code QueryStatistics} now and then.
 */
@NullMarked
package dev.headroom.core.queries;

import org.jspecify.annotations.NullMarked;
