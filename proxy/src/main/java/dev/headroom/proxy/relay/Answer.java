package dev.headroom.proxy.relay;

import dev.headroom.wire.BackendMessages;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.SqlState;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The outcome of one of the pooler's own Queries. */
final class Answer implements Observer {
    private final List<List<@Nullable String>> rows = new ArrayList<>();
    private final Consumer<Answer> then;
    private @Nullable ErrorResponse error;

    Answer(Consumer<Answer> then) {
        this.then = then;
    }

    List<List<@Nullable String>> rows() {
        return rows;
    }

    @Nullable
    ErrorResponse error() {
        return error;
    }

    @Override
    public boolean reply(byte type, ByteBuf body) {
        if (type == BackendMessages.DATA_ROW) {
            rows.add(BackendMessages.readDataRow(body));
        }
        return false;
    }

    @Override
    public void succeeded() {
        then.accept(this);
    }

    @Override
    public void failed(@Nullable ErrorResponse cause) {
        error = cause != null ? cause : ErrorResponse.fatal(SqlState.CONNECTION_FAILURE, Backend.LOST);
        then.accept(this);
    }
}
