package dev.headroom.proxy.console;

import dev.headroom.wire.BackendMessages;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.Frames;
import io.netty.buffer.ByteBuf;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * What a command leads to.
 *
 * @param reply writes all that comes before the ReadyForQuery
 * @param isComplete asked until it holds, and only then does the reply go out; it may throw a {@link CommandError}
 * @param undo runs if the client cancels before that
 */
record Outcome(Consumer<ByteBuf> reply, BooleanSupplier isComplete, Runnable undo) {
    static final Outcome EMPTY = of(out -> Frames.write(out, BackendMessages.EMPTY_QUERY_RESPONSE));

    private static Outcome of(Consumer<ByteBuf> reply) {
        return new Outcome(reply, () -> true, () -> {});
    }

    static Outcome done(String tag) {
        return of(out -> BackendMessages.commandComplete(out, tag));
    }

    static Outcome rows(Table<?> table) {
        return done("SHOW").after(table::write);
    }

    static Outcome failed(ErrorResponse error) {
        return of(error::write);
    }

    Outcome withNotice(ErrorResponse notice) {
        return after(notice::write);
    }

    Outcome once(BooleanSupplier complete, Runnable ifCancelled) {
        return new Outcome(reply, complete, ifCancelled);
    }

    private Outcome after(Consumer<ByteBuf> first) {
        return new Outcome(first.andThen(reply), isComplete, undo);
    }
}
