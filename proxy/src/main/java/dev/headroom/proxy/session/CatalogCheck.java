package dev.headroom.proxy.session;

import static dev.headroom.wire.BackendMessages.IDLE;

import dev.headroom.proxy.pool.Answer;
import dev.headroom.sql.catalog.Call;
import dev.headroom.sql.catalog.ExecutedStatements;
import dev.headroom.sql.catalog.Lookup;
import dev.headroom.sql.catalog.VerifiedNames;
import dev.headroom.wire.BackendMessages;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.Recipient;
import dev.headroom.wire.ReplyObserver;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Puts the questions of {@link VerifiedNames} to one backend, between its clients' transactions. */
final class CatalogCheck {
    enum Finding {
        /** The names that were verified still are. */
        UNCHANGED,
        IN_DOUBT,
        /** An error ahead of it kept the check from running. */
        SKIPPED
    }

    final VerifiedNames names;

    private final Backend backend;
    private boolean renewing;

    CatalogCheck(Backend backend) {
        this.backend = backend;
        names = new VerifiedNames(
                backend.tenant.catalog(), backend.defaults.get("server_version"), backend.tenant::advise);
    }

    /** Goes ahead of a client's request, in the same write. All that clients have run so far must have been checked. */
    void renewIfDue() {
        long now = backend.link.loop().now();
        if (names.isRenewalDue(now) && !backend.settings.hindersOwnStatements()) {
            List<Call> renewal = names.renew(now);
            renewing = true;
            backend.poolerStatements.run(renewal.subList(0, 1), answer -> {});
            backend.poolerStatements.run(renewal.subList(1, 2), answer -> {
                renewing = false;
                names.marked(rowOf(answer));
            });
        }
    }

    /** Whether the server has yet to reach what was sent after the renewal. */
    boolean isRenewing() {
        return renewing;
    }

    /** A check in a request of its own. */
    void check(Consumer<Finding> then) {
        backend.poolerStatements.run(List.of(VerifiedNames.check()), answer -> then.accept(finding(rowOf(answer))));
    }

    /** The same behind a client's request, which is answered without waiting for it. */
    void checkBehind(Consumer<Finding> then) {
        int before = backend.replies.size();
        check(then);
        backend.replies.markTrailing(backend.replies.size() - before);
    }

    /** A check ahead of a Sync that is sent anyway, which spares the server a write and the proxy a read. */
    void checkWithin(Recipient recipient, Consumer<Finding> then) {
        backend.poolerStatements.send(VerifiedNames.check(), recipient, new ReplyObserver() {
            private @Nullable List<@Nullable String> row;

            @Override
            public boolean reply(byte type, ByteBuf body) {
                row = type == BackendMessages.DATA_ROW ? BackendMessages.readDataRow(body) : row;
                return false;
            }

            @Override
            public void succeeded() {
                then.accept(finding(row));
            }

            @Override
            public void failed(@Nullable ErrorResponse error) {
                if (error != null) {
                    backend.poolerStatements.forget();
                }
                then.accept(error == null ? Finding.SKIPPED : finding(null));
            }
        });
    }

    /** Takes the row of a check, or null if it failed. */
    Finding finding(@Nullable List<@Nullable String> row) {
        if (names.checked(row)) {
            return Finding.UNCHANGED;
        }
        backend.plans.dropAll();
        return Finding.IN_DOUBT;
    }

    private static @Nullable List<@Nullable String> rowOf(Answer answer) {
        return answer.error() == null && answer.rows().size() == 1
                ? answer.rows().get(0)
                : null;
    }

    /** Adds to the statements what their names hide. Runs {@code then} unless the backend is lost meanwhile. */
    void lookUp(ExecutedStatements executed, Runnable then) {
        proceed(names.lookUp(executed), then);
    }

    private void proceed(Lookup lookup, Runnable then) {
        List<Call> round = lookup.next(System.nanoTime());
        if (round.isEmpty()) {
            then.run();
            return;
        }
        backend.ask(round, answer -> {
            ErrorResponse error = answer.error();
            if (error == null) {
                lookup.accept(answer.rows(), System.nanoTime());
                proceed(lookup, then);
                return;
            }
            List<Call> undo = lookup.failed(error.code(), error.message(), System.nanoTime());
            if (backend.status() == IDLE) {
                then.run();
            } else {
                backend.ask(undo, undone -> then.run());
            }
        });
    }
}
