package dev.headroom.proxy.handover;

import dev.headroom.proxy.admin.ShutdownSequence;
import dev.headroom.proxy.config.Transport;
import dev.headroom.proxy.handover.Message.Cancel;
import dev.headroom.proxy.handover.Message.Client;
import dev.headroom.proxy.handover.Message.Hello;
import dev.headroom.proxy.handover.Message.Listener;
import dev.headroom.proxy.io.Causes;
import dev.headroom.proxy.io.Link;
import dev.headroom.proxy.io.LocalSockets;
import dev.headroom.proxy.session.Shutdown;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The parts of this package, put together. Any thread but an event loop may call it. */
public final class HandOver implements ShutdownSequence.Participant {
    private static final Logger LOG = LoggerFactory.getLogger(HandOver.class);

    private final ProxyParts parts;
    private final Predecessors predecessors;
    private final Successors successors;
    private final CancelRouting cancels;
    private volatile boolean hasTakenOver;

    public HandOver(ProxyParts parts) {
        this.parts = parts;
        predecessors = new Predecessors(parts);
        successors = new Successors(parts, predecessors::names);
        cancels = new CancelRouting(parts, predecessors::names);
        parts.logins().setCancels(cancels);
        parts.admin().shutdown.include(this);
    }

    /** Comes before listening. If there is a process to replace, it gets that one's sockets for the purpose. */
    public void prepare() throws IOException {
        String problem = parts.name().isEmpty() ? "this process has no name to take clients under" : listen();
        String predecessor = parts.lifecycle().predecessorName();
        if (predecessor != null) {
            problem = problem != null ? problem : predecessors.approach(predecessor);
            if (problem != null) {
                parts.lifecycle().cannotTakeOver(problem);
            }
        }
    }

    /** Returns why it cannot, or null. */
    private @Nullable String listen() {
        if (parts.loops().transport() != Transport.EPOLL) {
            return "that needs Linux and proxy.transport = epoll";
        }
        try {
            parts.sockets().listen(parts.name(), this::accept);
            return null;
        } catch (IOException e) {
            String problem = "cannot listen on @" + parts.name() + ": " + Causes.describe(e);
            LOG.warn("No newer process will be able to take this one's clients over: {}", problem);
            return problem;
        }
    }

    private void accept(Link link, int descriptor) {
        Conversation conversation = new Conversation(link);
        conversation.on(
                first -> begin(conversation.on(later -> {}, () -> {}), first, descriptor),
                () -> LocalSockets.close(descriptor));
    }

    private void begin(Conversation conversation, Message first, int descriptor) {
        if (first instanceof Client client) {
            Arrival arrival = new Arrival(parts, conversation, client, descriptor);
            cancels.expect(client.cancelKey(), arrival.over);
            arrival.start();
        } else if (first instanceof Listener listener) {
            parts.loops().listeners.offer(listener.name(), descriptor);
            conversation.end();
        } else {
            LocalSockets.close(descriptor);
            if (first instanceof Hello hello) {
                successors.greet(conversation, hello);
            } else if (first instanceof Cancel cancel) {
                cancels.answer(conversation, cancel);
            } else {
                successors.received(conversation, first);
            }
        }
    }

    /** Comes after listening. Returns false if there is no process that hands over. */
    public boolean takeOver() {
        boolean taking = predecessors.takeOver();
        hasTakenOver = true;
        return taking;
    }

    /** Somebody has asked for a shutdown, which also concerns the clients that are only relayed. */
    public void stop(Shutdown form) {
        successors.endRelays(form);
    }

    /** Whether its shutdown is only the end of a hand-over. */
    public boolean isOnlyRelaying() {
        return successors.isOnlyRelaying();
    }

    @Override
    public void stopping() {
        // A start that fails leaves the older process as it was.
        if (hasTakenOver) {
            predecessors.tellOfShutdown();
        }
    }

    @Override
    public boolean keepsLoopsBusy() {
        return successors.isRelaying();
    }
}
