package dev.headroom.jdbc.internal.handle;

import dev.headroom.core.admission.Lane;
import dev.headroom.core.admission.Slot;
import dev.headroom.core.running.RunTicket;
import dev.headroom.jdbc.internal.session.Backend;
import java.sql.SQLException;

/** Where a borrow came from. */
public interface Lender {
    Lane lane();

    /** Blocks until the ticket is admitted and a connection of its lane is free. That connection's pool is a {@link BorrowListener}'s. */
    Slot<Backend> borrowForSlowRead(RunTicket ticket) throws SQLException;
}
