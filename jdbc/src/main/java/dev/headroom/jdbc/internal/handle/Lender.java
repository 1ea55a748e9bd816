package dev.headroom.jdbc.internal.handle;

import dev.headroom.core.admission.Slot;
import dev.headroom.jdbc.internal.session.Backend;

/** Where a borrow ends. Exactly one of these is called, once. */
public interface Lender {
    /** A connection that was not used needs no cleaning. */
    void takeBack(Slot<Backend> slot, boolean used);

    /** The connection may be in the middle of something, and has to be closed. */
    void abort(Slot<Backend> slot);
}
