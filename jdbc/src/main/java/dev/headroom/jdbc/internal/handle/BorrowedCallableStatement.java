package dev.headroom.jdbc.internal.handle;

import java.sql.CallableStatement;

final class BorrowedCallableStatement extends ForwardingCallableStatement<CallableStatement> {
    BorrowedCallableStatement(BorrowedConnection borrow, CallableStatement target) {
        super(borrow, target);
    }
}
