package dev.headroom.proxy.io;

import io.netty.channel.Channel;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.channel.unix.FileDescriptor;
import io.netty.channel.unix.PeerCredentials;
import io.netty.channel.unix.Socket;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Connections between proxies that one user runs on one machine. They need epoll. A process listens in the abstract
 * namespace, under a name that has its id in it. The kernel says who is at the other end, and each side checks that
 * before it sends or reads anything.
 *
 * <p>Every connection begins with one descriptor, because Netty cannot read descriptors and bytes in any other order. One
 * that has none to pass sends its own.
 */
public final class LocalSockets {
    /** Called on the first loop. It must give the link a reader, and use or {@linkplain #close close} the descriptor. */
    public interface Acceptor {
        void accept(Link link, int descriptor);
    }

    private static final Logger LOG = LoggerFactory.getLogger(LocalSockets.class);
    private static final long RETRY = TimeUnit.MILLISECONDS.toNanos(1);
    private static final int TRIES = 5000;

    private final Loops loops;
    private volatile int ownUser = -1;

    public LocalSockets(Loops loops) {
        this.loops = loops;
    }

    /** A suffix that starts with a hyphen may follow it. */
    public static String nameOf(long pid) {
        return "headroom-" + pid;
    }

    private static DomainSocketAddress addressOf(String name) {
        return new DomainSocketAddress('\0' + name);
    }

    /** Comes before any other call. */
    public void listen(String name, Acceptor acceptor) throws IOException {
        ChannelHandler accepted = new ChannelInitializer<EpollDomainSocketChannel>() {
            @SuppressWarnings("FutureReturnValueIgnored") // Closing cannot fail in a way that matters.
            @Override
            protected void initChannel(EpollDomainSocketChannel channel) throws IOException {
                channel.config().setAutoRead(false);
                if (channel.peerCredentials().uid() == ownUser) {
                    loops.get(0).execute(() -> receive(channel, acceptor, TRIES));
                } else {
                    LOG.debug("not listening to a process of another user at @{}", name);
                    channel.close();
                }
            }
        };
        Loops.bind(
                new EpollServerDomainSocketChannel(),
                addressOf(name),
                NetUtil.SOMAXCONN,
                loops.get(0).eventLoop(),
                accepted,
                () -> {});
        // Java has no call that is sure to know a user without a name.
        EpollDomainSocketChannel own = open(name);
        try {
            ownUser = own.peerCredentials().uid();
        } finally {
            own.fd().close();
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // As above.
    private void receive(EpollDomainSocketChannel channel, Acceptor acceptor, int triesLeft) {
        int descriptor;
        try {
            descriptor = channel.isOpen() ? ((Socket) channel.fd()).recvFd() : -1;
        } catch (IOException e) {
            descriptor = -1;
        }
        if (descriptor > 0) {
            acceptor.accept(loops.linkClient(channel, loops.get(0)), descriptor);
            channel.config().setAutoRead(true);
        } else if (descriptor == 0 && triesLeft > 0) {
            loops.get(0).schedule(() -> receive(channel, acceptor, triesLeft - 1), RETRY);
        } else {
            channel.close();
        }
    }

    /** A local connect succeeds or fails at once. */
    private static EpollDomainSocketChannel open(String name) throws IOException {
        Socket socket;
        try {
            socket = Socket.newSocketDomain();
        } catch (ChannelException e) {
            throw new IOException(Causes.describe(e), e);
        }
        try {
            if (!socket.connect(addressOf(name))) {
                throw new IOException("it is too busy");
            }
            return new EpollDomainSocketChannel(socket.intValue());
        } catch (IOException e) {
            socket.close();
            throw e;
        }
    }

    /**
     * Called on the loop. The caller must give the link a reader.
     *
     * @param descriptor of which the other process gets a copy, or -1
     */
    public Link connect(Loop loop, String name, int descriptor) throws IOException {
        EpollDomainSocketChannel channel = open(name);
        try {
            PeerCredentials peer = channel.peerCredentials();
            if (peer.uid() != ownUser) {
                throw new IOException("it runs as another user");
            }
            if (!(name + "-").startsWith(nameOf(peer.pid()) + "-")) {
                throw new IOException("another process listens under its name");
            }
            if (((Socket) channel.fd()).sendFd(descriptor < 0 ? channel.fd().intValue() : descriptor) < 0) {
                throw new IOException("it is too busy");
            }
        } catch (IOException e) {
            channel.fd().close();
            throw e;
        }
        return register(channel, loop);
    }

    /** Called on the loop. Makes a link of a client's socket that another process has passed. */
    public Link adopt(Loop loop, int descriptor, boolean unix) {
        return register(unix ? new EpollDomainSocketChannel(descriptor) : new EpollSocketChannel(descriptor), loop);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A failure leaves the channel closed.
    private Link register(Channel channel, Loop loop) {
        Link link = loops.linkClient(channel, loop);
        loop.eventLoop().register(channel);
        return link;
    }

    /**
     * Has the kernel make room for this many more descriptors. In a process with threads, each doubling of its table can
     * take over 100 ms, which the event loop that happened to need it would spend waiting. Blocks.
     */
    public static void makeRoomFor(int count) {
        List<Socket> held = new ArrayList<>();
        try {
            while (held.size() < count) {
                held.add(Socket.newSocketDomain());
            }
        } catch (ChannelException atTheLimit) {
            LOG.debug("made room for {} of {} descriptors", held.size(), count);
        }
        held.forEach(socket -> close(socket.intValue()));
    }

    public static void close(int descriptor) {
        try {
            new FileDescriptor(descriptor).close();
        } catch (IOException e) {
            LOG.warn("Could not close a descriptor: {}", Causes.describe(e));
        }
    }
}
