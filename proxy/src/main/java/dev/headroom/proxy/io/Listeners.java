package dev.headroom.proxy.io;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.unix.Socket;
import io.netty.channel.unix.UnixChannel;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The sockets that the process listens on, by names that are the same in any process with the same addresses. During a
 * hand-over two processes have the very same sockets, so no connection is refused or lost between them. Thread-safe.
 */
public final class Listeners {
    /** Room for the address that Netty's accept call reports. */
    private static final int ADDRESS_BYTES = 26;

    /** @param lastsThroughShutdown it goes on serving the console or the probes */
    private record Listener(
            Channel channel,
            boolean lastsThroughShutdown,
            @Nullable SocketFile file) {}

    private final Map<String, Listener> open = new ConcurrentHashMap<>();
    private final Map<String, Integer> offered = new ConcurrentHashMap<>();
    private final Set<String> inherited = ConcurrentHashMap.newKeySet();

    /** Those that another process has too. Their queues and their files are not this one's to clear up. */
    private volatile Set<String> shared = Set.of();

    /** Two addresses with port 0 are told apart by their order. */
    String nameFor(String address) {
        return open.containsKey(address) ? nameFor(address + "+") : address;
    }

    void add(String name, Channel channel, boolean lastsThroughShutdown, @Nullable SocketFile file) {
        open.put(name, new Listener(channel, lastsThroughShutdown, file));
    }

    /** Takes over the descriptor of an older process's socket, for use in place of a new one. */
    public void offer(String name, int descriptor) {
        offered.put(name, descriptor);
    }

    /** The descriptor that was offered under this name, or -1. Its channel must not accept before {@link #resume}. */
    int inherit(String name) {
        Integer descriptor = offered.remove(name);
        if (descriptor == null) {
            return -1;
        }
        inherited.add(name);
        shared = Set.copyOf(inherited);
        return descriptor;
    }

    /** Closes those that were offered and not wanted, and returns the names of the others. */
    public Set<String> inherited() {
        offered.keySet().forEach(name -> LocalSockets.close(requireNonNull(offered.remove(name))));
        return Set.copyOf(inherited);
    }

    /** For a newer process. They are shared from now on. */
    public Map<String, Integer> share() {
        shared = Set.copyOf(open.keySet());
        Map<String, Integer> descriptors = new HashMap<>();
        open.forEach((name, listener) ->
                descriptors.put(name, ((UnixChannel) listener.channel).fd().intValue()));
        return descriptors;
    }

    /** Leaves these to the newer process, but keeps them in case it dies. Closes the rest. Not for an event loop. */
    public void pause(Set<String> taken) {
        shared = Set.copyOf(taken);
        // From any other thread, Netty would leave the accept that is pending, and this process would take one more
        // client.
        open.values()
                .forEach(listener -> listener.channel
                        .eventLoop()
                        .submit(() -> listener.channel.config().setAutoRead(false))
                        .awaitUninterruptibly());
        close(name -> !taken.contains(name));
    }

    /** They are this process's alone, and it accepts on all of them. */
    public void resume() {
        shared = Set.of();
        // By way of its queue, where the task that completes a new listener's pipeline may still be.
        open.values()
                .forEach(listener -> listener.channel
                        .eventLoop()
                        .execute(() -> listener.channel.config().setAutoRead(true)));
    }

    /** Closes all but those that serve a shutdown. Not for an event loop. */
    public void stop() {
        close(name -> shared.contains(name) || !requireNonNull(open.get(name)).lastsThroughShutdown);
    }

    /** Not for an event loop. */
    public void closeAll() {
        inherited();
        close(name -> true);
    }

    private synchronized void close(Predicate<String> which) {
        for (String name : open.keySet().stream().filter(which).toList()) {
            Listener listener = requireNonNull(open.remove(name));
            boolean own = !shared.contains(name);
            if (own && listener.file != null) {
                listener.file.remove();
            }
            listener.channel
                    .eventLoop()
                    .submit(() -> close(listener.channel, own))
                    .awaitUninterruptibly();
        }
    }

    /** Closing resets the connections that the kernel has queued, so they are taken first. */
    @SuppressWarnings("FutureReturnValueIgnored") // On the listener's own loop, closing is done at once.
    private static boolean close(Channel listener, boolean own) throws IOException {
        try {
            if (own && listener instanceof EpollServerSocketChannel epoll && epoll.fd() instanceof Socket socket) {
                byte[] address = new byte[ADDRESS_BYTES];
                for (int fd = socket.accept(address); fd >= 0; fd = socket.accept(address)) {
                    listener.pipeline().fireChannelRead(new EpollSocketChannel(fd));
                }
            }
            return true;
        } finally {
            listener.close();
        }
    }
}
