package dev.headroom.proxy.session;

import dev.headroom.wire.ErrorResponse;

/** Whoever the {@link SharedListener} hears channels for. It is called on the listener's loop. */
interface Subscriber {
    void offer(Subscriptions.Shared notification);

    /** The listener has ended. */
    void lose(ErrorResponse fatal);
}
