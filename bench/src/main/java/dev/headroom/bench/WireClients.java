package dev.headroom.bench;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.headroom.embedded.EmbeddedServer;
import dev.headroom.wire.BackendMessages;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.Frames;
import dev.headroom.wire.FrontendMessages;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.codec.ByteToMessageDecoder;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;

/**
 * Clients that cost little beyond their system calls. They share a few threads, send Query messages that were encoded
 * beforehand, one at a time, and skip over the replies. They can only log in where they are trusted.
 */
final class WireClients implements AutoCloseable {
    static final String POINT_READ = "SELECT abalance FROM pgbench_accounts WHERE aid = #";

    /** A statement's {@code #} takes the values from 1 to this in turn. */
    private static final int KEYS = 1000;

    private final Endpoint endpoint;
    private final EventLoopGroup group;
    private final List<CompletableFuture<Void>> ends = new ArrayList<>();
    private volatile boolean stopping;

    WireClients(Endpoint endpoint, int threads) {
        this.endpoint = endpoint;
        group = new MultiThreadIoEventLoopGroup(threads, NioIoHandler.newFactory());
    }

    /**
     * Returns once these clients have logged in and are at work.
     *
     * @param answered is told, on the clients' threads, the {@link System#nanoTime} at which each answered query was sent
     */
    void add(int count, String sql, LongConsumer answered) throws IOException, InterruptedException {
        add(count, sql, Duration.ZERO, answered);
    }

    /** The same for clients that pause after each reply, for a random time with this mean. */
    void add(int count, String sql, Duration pause, LongConsumer answered) throws IOException, InterruptedException {
        List<byte[]> queries = IntStream.rangeClosed(1, KEYS)
                .mapToObj(key -> query(sql.replace("#", Integer.toString(key))))
                .toList();
        List<CompletableFuture<Void>> logins = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            var client = new Client(queries, i * KEYS / count, pause, answered);
            Throwable refusal = new Bootstrap()
                    .group(group)
                    .channel(NioSocketChannel.class)
                    .handler(client)
                    .connect(EmbeddedServer.HOST, endpoint.port())
                    .await()
                    .cause();
            if (refusal != null) {
                throw new IOException("a client failed: " + refusal, refusal);
            }
            logins.add(client.loggedIn);
            ends.add(client.ended);
        }
        await(logins);
    }

    /** Waits for the last replies, so that no slow one goes uncounted. Throws if any client has met an error. */
    void stop() throws IOException, InterruptedException {
        stopping = true;
        await(ends);
    }

    private void await(List<CompletableFuture<Void>> all) throws IOException, InterruptedException {
        try {
            CompletableFuture.allOf(all.toArray(CompletableFuture<?>[]::new)).get(endpoint.timeoutSeconds(), SECONDS);
        } catch (TimeoutException e) {
            throw new IOException("hung: a client was stopped after " + endpoint.timeoutSeconds() + " s", e);
        } catch (ExecutionException e) {
            throw new IOException("a client failed: " + e.getCause(), e);
        }
    }

    @Override
    public void close() {
        group.shutdownGracefully(0, 1, SECONDS).syncUninterruptibly();
    }

    static boolean hasMessage(ByteBuf in) {
        return in.isReadable(Frames.HEADER) && in.isReadable(Frames.size(in, in.readerIndex()));
    }

    private static byte[] query(String sql) {
        ByteBuf message = Unpooled.buffer();
        FrontendMessages.query(message, sql);
        return ByteBufUtil.getBytes(message);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A void promise sends its failure to exceptionCaught.
    private final class Client extends ByteToMessageDecoder {
        final CompletableFuture<Void> loggedIn = new CompletableFuture<>();
        final CompletableFuture<Void> ended = new CompletableFuture<>();

        private final List<byte[]> queries;
        private final Duration pause;
        private final SplittableRandom random;
        private final LongConsumer answered;
        private int next;
        private long sentAt;

        Client(List<byte[]> queries, int first, Duration pause, LongConsumer answered) {
            this.pause = pause;
            random = new SplittableRandom(first);
            this.queries = queries;
            this.answered = answered;
            next = first;
        }

        @Override
        public void channelActive(ChannelHandlerContext context) {
            ByteBuf out = context.alloc().ioBuffer();
            FrontendMessages.startup(out, Map.of("user", endpoint.login().role(), "database", Rig.DATABASE));
            context.writeAndFlush(out, context.voidPromise());
        }

        @Override
        protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> unused) {
            while (hasMessage(in)) {
                int start = in.readerIndex();
                int size = Frames.size(in, start);
                in.skipBytes(size);
                byte type = in.getByte(start);
                if (type == BackendMessages.READY_FOR_QUERY) {
                    ready(context);
                } else if (type == BackendMessages.ERROR_RESPONSE) {
                    ErrorResponse error = ErrorResponse.read(in.slice(start + Frames.HEADER, size - Frames.HEADER));
                    fail(new IOException(error.message()));
                }
            }
        }

        private void ready(ChannelHandlerContext context) {
            if (loggedIn.isDone()) {
                answered.accept(sentAt);
            } else {
                loggedIn.complete(null);
            }
            if (stopping || ended.isDone()) {
                ended.complete(null);
            } else if (pause.isZero()) {
                send(context);
            } else {
                context.executor().schedule(() -> send(context), random.nextLong(2 * pause.toNanos()), NANOSECONDS);
            }
        }

        private void send(ChannelHandlerContext context) {
            byte[] query = queries.get(next);
            next = (next + 1) % queries.size();
            sentAt = System.nanoTime();
            context.writeAndFlush(context.alloc().ioBuffer(query.length).writeBytes(query), context.voidPromise());
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) throws Exception {
            super.channelInactive(context);
            fail(new IOException("the connection was closed"));
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            fail(cause);
        }

        private void fail(Throwable cause) {
            loggedIn.completeExceptionally(cause);
            ended.completeExceptionally(cause);
        }
    }
}
