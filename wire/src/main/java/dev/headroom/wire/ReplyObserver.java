package dev.headroom.wire;

import io.netty.buffer.ByteBuf;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Follows one message to a backend. Exactly one of {@link #succeeded} and {@link #failed} is called, in order. */
public interface ReplyObserver {
    /** Sees each reply, but for errors and a client's rows. Returns false to keep it from the client. */
    default boolean reply(byte type, ByteBuf body) {
        return true;
    }

    /** Whether notices go to the client although the message is the pooler's own. */
    default boolean passesNotices() {
        return false;
    }

    default void succeeded() {}

    /** The error is null if the message was skipped, or the backend is gone. */
    default void failed(@Nullable ErrorResponse error) {}

    /** One that only acts if its message fails or is skipped. */
    static ReplyObserver onFailure(Consumer<@Nullable ErrorResponse> action) {
        return new ReplyObserver() {
            @Override
            public void failed(@Nullable ErrorResponse error) {
                action.accept(error);
            }
        };
    }

    /** One that only acts if its own message fails. */
    static ReplyObserver onError(Runnable action) {
        return onFailure(error -> {
            if (error != null) {
                action.run();
            }
        });
    }
}
