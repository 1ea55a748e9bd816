package dev.headroom.proxy.io;

import dev.headroom.proxy.config.Transport;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.kqueue.KQueue;
import io.netty.channel.kqueue.KQueueIoHandler;
import io.netty.channel.kqueue.KQueueServerSocketChannel;
import io.netty.channel.kqueue.KQueueSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** All of the proxy's threads: the event loops, and two more for what would block one. */
public final class Loops implements AutoCloseable {
    private record Kernel(
            IoHandlerFactory handlers, ChannelFactory<ServerChannel> listeners, ChannelFactory<Channel> sockets) {}

    private final Transport transport;
    private final Kernel kernel;
    private final MultiThreadIoEventLoopGroup group;
    private final List<Loop> loops = new ArrayList<>();
    private final List<Channel> listeners = new ArrayList<>();
    private final ExecutorService hashing =
            Executors.newSingleThreadExecutor(new DefaultThreadFactory("headroom-hash", true));
    private final ExecutorService resolving =
            Executors.newSingleThreadExecutor(new DefaultThreadFactory("headroom-dns", true));

    public Loops(Transport wanted, int threads) throws IOException {
        transport = wanted != Transport.AUTO
                ? wanted
                : Epoll.isAvailable() ? Transport.EPOLL : KQueue.isAvailable() ? Transport.KQUEUE : Transport.NIO;
        try {
            kernel = kernel(transport);
        } catch (UnsatisfiedLinkError e) {
            throw new IOException("proxy.transport: this system does not offer " + transport, e);
        }
        group = new MultiThreadIoEventLoopGroup(threads, new DefaultThreadFactory("headroom-loop"), kernel.handlers) {
            @Override
            protected IoEventLoop newChild(Executor executor, IoHandlerFactory handlers, Object... unused) {
                Loop loop = new Loop(loops.size(), this, executor, handlers);
                loops.add(loop);
                return loop.eventLoop();
            }
        };
    }

    private static Kernel kernel(Transport transport) {
        return switch (transport) {
            case EPOLL ->
                new Kernel(EpollIoHandler.newFactory(), EpollServerSocketChannel::new, EpollSocketChannel::new);
            case KQUEUE ->
                new Kernel(KQueueIoHandler.newFactory(), KQueueServerSocketChannel::new, KQueueSocketChannel::new);
            case NIO, AUTO -> new Kernel(NioIoHandler.newFactory(), NioServerSocketChannel::new, NioSocketChannel::new);
        };
    }

    public Transport transport() {
        return transport;
    }

    public int size() {
        return loops.size();
    }

    public Loop get(int index) {
        return loops.get(index);
    }

    public long threadId(int index) {
        return get(index).eventLoop().threadProperties().id();
    }

    /** For password hashing. */
    public ExecutorService hashing() {
        return hashing;
    }

    /** For looking up host names. */
    public ExecutorService resolving() {
        return resolving;
    }

    /** Accepts connections on the first loop. Returns the address that was bound. */
    public InetSocketAddress listen(InetSocketAddress address, int backlog, Consumer<Link> accepted)
            throws IOException {
        Loop loop = get(0);
        ChannelFuture bound = new ServerBootstrap()
                .group(loop.eventLoop())
                .channelFactory(kernel.listeners)
                .option(ChannelOption.SO_BACKLOG, backlog)
                .option(ChannelOption.SO_REUSEADDR, true)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        accepted.accept(link(channel, loop));
                    }
                })
                .bind(address)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            throw new IOException(
                    "cannot listen on %s:%d: %s"
                            .formatted(
                                    address.getHostString(),
                                    address.getPort(),
                                    bound.cause().getMessage()),
                    bound.cause());
        }
        listeners.add(bound.channel());
        return (InetSocketAddress) bound.channel().localAddress();
    }

    /** Called on the loop, where one of the callbacks follows. Returns what gives up the attempt. */
    @SuppressWarnings("FutureReturnValueIgnored") // The listener hears of a failure.
    public Runnable connect(Loop loop, SocketAddress address, Consumer<Link> connected, Consumer<Throwable> failed) {
        ChannelFuture attempt = new Bootstrap()
                .group(loop.eventLoop())
                .channelFactory(kernel.sockets)
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 0)
                .disableResolver()
                .handler(new ChannelInboundHandlerAdapter())
                .connect(address);
        long startedAt = System.nanoTime();
        attempt.addListener(done -> {
            if (done.isSuccess()) {
                attempt.channel().pipeline().removeFirst();
                connected.accept(link(attempt.channel(), loop).connectedIn(System.nanoTime() - startedAt));
            } else {
                failed.accept(done.cause());
            }
        });
        return () -> attempt.channel().close();
    }

    private static Link link(Channel channel, Loop loop) {
        channel.config().setOption(ChannelOption.SO_KEEPALIVE, true);
        Link link = new Link(channel, loop);
        channel.config().setRecvByteBufAllocator(new ReadBuffers(link));
        channel.pipeline().addLast(link);
        return link;
    }

    /** Gives back the buffers that the loops keep at hand, so that a burst leaves nothing behind. */
    public void trim() {
        loops.forEach(loop -> loop.execute(loop.buffers::releaseAll));
    }

    public void stopListening() {
        listeners.forEach(listener -> listener.close().awaitUninterruptibly());
    }

    @Override
    public void close() {
        group.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
        loops.forEach(loop -> loop.buffers.releaseAll());
        hashing.shutdownNow();
        resolving.shutdownNow();
    }
}
