package dev.headroom.proxy.io;

import dev.headroom.proxy.config.SocketOptions;
import dev.headroom.proxy.config.Transport;
import dev.headroom.proxy.config.UnixSocket;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.unix.Socket;
import io.netty.channel.unix.UnixChannel;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** All of the proxy's threads, and the sockets that it listens on and opens. */
public final class Loops implements AutoCloseable {
    public final Listeners listeners = new Listeners();

    private final SocketTypes socketTypes;
    private final MultiThreadIoEventLoopGroup group;
    private final List<Loop> loops = new ArrayList<>();

    private final List<EventLoopGroup> apart = new CopyOnWriteArrayList<>();
    private final Workers workers = new Workers();
    private final ClientMemory memory = new ClientMemory();
    private volatile TcpOptions tcp = new TcpOptions(Map.of(), Map.of(), false, false);

    public Loops(Transport wanted, int threads) throws IOException {
        socketTypes = SocketTypes.of(wanted);
        group =
                new MultiThreadIoEventLoopGroup(
                        threads, new DefaultThreadFactory("headroom-loop"), socketTypes.handlers()) {
                    @Override
                    protected IoEventLoop newChild(Executor executor, IoHandlerFactory handlers, Object... unused) {
                        Loop loop = new Loop(loops.size(), this, executor, handlers, memory);
                        loops.add(loop);
                        return loop.eventLoop();
                    }
                };
    }

    public Transport transport() {
        return socketTypes.transport();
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

    /** What the links hold. */
    public ClientMemory memory() {
        return memory;
    }

    public Workers workers() {
        return workers;
    }

    /**
     * Applies to the sockets that are made from now on.
     *
     * @throws IllegalArgumentException if the transport lacks an option that is set
     */
    void configure(SocketOptions options) {
        tcp = TcpOptions.of(options, transport());
    }

    /** Accepts connections on the first loop. Returns the address that was bound. */
    public InetSocketAddress listen(InetSocketAddress address, int backlog, Acceptor acceptor) throws IOException {
        return listenOnTcp(
                "clients", address, backlog, get(0).eventLoop(), linking(acceptor), acceptor::makeRoom, false);
    }

    /**
     * Serves connections on a thread of their own, which no client shares. It goes on during a shutdown, unless another
     * process may be listening on the same port, which is then left to answer alone.
     */
    public InetSocketAddress listenApart(InetSocketAddress address, ChannelHandler accepted) throws IOException {
        EventLoopGroup own =
                new MultiThreadIoEventLoopGroup(1, new DefaultThreadFactory("headroom-http"), socketTypes.handlers());
        apart.add(own);
        return listenOnTcp("http", address, NetUtil.SOMAXCONN, own.next(), accepted, () -> {}, !tcp.sharesPort());
    }

    private InetSocketAddress listenOnTcp(
            String purpose,
            InetSocketAddress address,
            int backlog,
            EventLoop loop,
            ChannelHandler accepted,
            Runnable makeRoom,
            boolean lastsThroughShutdown)
            throws IOException {
        String name = listeners.nameFor(purpose + " "
                + NetUtil.toSocketAddressString(address.getAddress().getHostAddress(), address.getPort()));
        int inherited = listeners.inherit(name);
        try {
            ServerChannel listener =
                    inherited < 0 ? socketTypes.tcpListeners().newChannel() : new EpollServerSocketChannel(inherited);
            listener.config().setOptions(tcp.listening());
            bind(listener, address, backlog, loop, accepted, makeRoom);
            listeners.add(name, listener, lastsThroughShutdown, null);
            return (InetSocketAddress) listener.localAddress();
        } catch (IOException e) {
            throw cannotListen(address.getHostString() + ":" + address.getPort(), e);
        }
    }

    /** As for TCP. With {@code replacing}, it takes the file's name from a process that still listens there. */
    public void listen(UnixSocket socket, int port, int backlog, boolean replacing, Acceptor acceptor)
            throws IOException {
        String path = Endpoint.socketPath(socket.directory(), port);
        int inherited = listeners.inherit(path);
        ServerChannel listener = inherited < 0
                ? socketTypes.unixListeners().newChannel()
                : new EpollServerDomainSocketChannel(inherited, true);
        SocketFile.Binder binder = at -> bind(
                listener,
                socketTypes.unixAddress(at),
                backlog,
                get(0).eventLoop(),
                linking(acceptor),
                acceptor::makeRoom);
        try {
            SocketFile file = null;
            if (path.startsWith("@") || inherited >= 0) {
                binder.bind(path);
            }
            if (!path.startsWith("@")) {
                file = inherited < 0
                        ? SocketFile.create(Path.of(path), socket, replacing, binder)
                        : SocketFile.inherit(Path.of(path), socket);
            }
            listeners.add(path, listener, true, file);
        } catch (IOException e) {
            if (!listener.isRegistered()) {
                listener.unsafe().closeForcibly();
            }
            throw cannotListen(path, e);
        }
    }

    private ChannelHandler linking(Acceptor acceptor) {
        return new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel channel) {
                acceptor.accept(linkClient(channel, get(0)));
            }
        };
    }

    Link linkClient(Channel channel, Loop loop) {
        tune(channel, channel.remoteAddress());
        channel.config().setOption(ChannelOption.ALLOW_HALF_CLOSURE, true);
        return link(channel, loop);
    }

    /** A socket that is inherited is bound already, and does not accept yet. */
    static void bind(
            ServerChannel listener,
            SocketAddress address,
            int backlog,
            EventLoop loop,
            ChannelHandler accepted,
            Runnable makeRoom)
            throws IOException {
        ServerBootstrap bootstrap = new ServerBootstrap()
                .group(loop)
                .channelFactory((ChannelFactory<ServerChannel>) () -> listener)
                .option(ChannelOption.SO_BACKLOG, backlog)
                .handler(new AcceptFailures(makeRoom))
                .childHandler(accepted);
        if (listener.isActive()) {
            ((Socket) ((UnixChannel) listener).fd()).listen(backlog);
            listener.config().setAutoRead(false);
        }
        ChannelFuture bound =
                (listener.isActive() ? bootstrap.register() : bootstrap.bind(address)).awaitUninterruptibly();
        if (!bound.isSuccess()) {
            throw new IOException(Causes.describe(bound.cause()), bound.cause());
        }
    }

    private static IOException cannotListen(String where, IOException cause) {
        return new IOException("cannot listen on " + where + ": " + Causes.describe(cause), cause);
    }

    /** Called on the loop, where one of the callbacks follows, though never within this call. Returns what gives up. */
    @SuppressWarnings("FutureReturnValueIgnored") // The listener hears of a failure.
    public Runnable connect(Loop loop, Endpoint endpoint, Consumer<Link> connected, Consumer<Throwable> failed) {
        SocketAddress address;
        Channel channel;
        try {
            boolean unix = endpoint.address() == null;
            address = unix
                    ? socketTypes.unixAddress(endpoint.toString())
                    : new InetSocketAddress(endpoint.address(), endpoint.port());
            channel = (unix ? socketTypes.unixSockets() : socketTypes.tcpSockets()).newChannel();
            tune(channel, address);
        } catch (IOException | RuntimeException e) {
            loop.execute(() -> failed.accept(e));
            return () -> {};
        }
        channel.config().setConnectTimeoutMillis(0);
        Link link = link(channel, loop);
        long startedAt = System.nanoTime();
        loop.eventLoop().register(channel);
        channel.connect(address).addListener(done -> {
            if (done.isSuccess()) {
                link.addresses.connectedIn(System.nanoTime() - startedAt);
                tcp.boundSilenceOf(channel);
                loop.execute(() -> connected.accept(link));
            } else {
                channel.close();
                loop.execute(() -> failed.accept(done.cause()));
            }
        });
        return channel::close;
    }

    private void tune(Channel channel, SocketAddress peer) {
        if (channel instanceof SocketChannel socket && peer instanceof InetSocketAddress inet) {
            tcp.applyTo(socket, inet.getAddress());
        }
    }

    private static Link link(Channel channel, Loop loop) {
        Link link = new Link(channel, loop);
        channel.config().setAllocator(Buffers.allocator());
        channel.config().setRecvByteBufAllocator(new ReadBuffers(link));
        channel.pipeline().addLast(link);
        return link;
    }

    /** Gives back the buffers that the loops keep at hand, so that a burst leaves nothing behind. */
    public void trim() {
        loops.forEach(loop -> loop.execute(loop.buffers::releaseAll));
    }

    @Override
    public void close() {
        listeners.closeAll();
        apart.forEach(own -> own.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly());
        group.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
        loops.forEach(loop -> loop.buffers.releaseAll());
        workers.stop();
    }
}
