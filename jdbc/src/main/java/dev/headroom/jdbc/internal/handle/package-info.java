/** Not API. The JDBC objects that a borrower holds, none of which works once the borrow is over. */
@NullMarked
package dev.headroom.jdbc.internal.handle;

import org.jspecify.annotations.NullMarked;
