package dev.headroom.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.headroom.embedded.EmbeddedServer;
import dev.headroom.wire.BackendMessages;
import dev.headroom.wire.Frames;
import dev.headroom.wire.FrontendMessages;
import dev.headroom.wire.ProtocolException;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.ByteToMessageDecoder;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/**
 * Stands in for PostgreSQL at almost no cost: any SELECT gets one canned row and any UPDATE one tag. To Headroom's own
 * statements it is a server with an empty catalog, on which no setting has a value.
 */
final class StubServer implements AutoCloseable {
    private static final int TEXT_OID = 25;
    private static final Pattern SETTING_PROBE = Pattern.compile("pg_catalog\\.current_setting\\(");
    private static final Map<String, String> PARAMETERS = Map.of(
            "server_version", "18.0",
            "server_encoding", "UTF8",
            "client_encoding", "UTF8",
            "DateStyle", "ISO, MDY",
            "integer_datetimes", "on",
            "standard_conforming_strings", "on");

    private static final ByteBuf SELECT = Unpooled.copiedBuffer("SELECT ", US_ASCII);
    private static final ByteBuf UPDATE = Unpooled.copiedBuffer("UPDATE ", US_ASCII);
    private static final byte[] SELECTED = reply(out -> result(out, "0", 0));
    private static final byte[] UPDATED = reply(out -> BackendMessages.commandComplete(out, "UPDATE 1"));

    private final EventLoopGroup group;
    private final LongAdder arrivals = new LongAdder();
    private final int port;

    StubServer(int threads) throws InterruptedException {
        group = new MultiThreadIoEventLoopGroup(threads, NioIoHandler.newFactory());
        Channel listener = new ServerBootstrap()
                .group(group)
                .channel(NioServerSocketChannel.class)
                .childHandler(new ChannelInitializer<Channel>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        channel.pipeline().addLast(new Backend());
                    }
                })
                .bind(EmbeddedServer.HOST, 0)
                .sync()
                .channel();
        port = ((InetSocketAddress) listener.localAddress()).getPort();
    }

    int port() {
        return port;
    }

    /** How often it has read from a socket and replied. A batch counts once. */
    long arrivals() {
        return arrivals.sum();
    }

    @Override
    public void close() {
        group.shutdownGracefully(0, 1, SECONDS).syncUninterruptibly();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A void promise sends its failure to exceptionCaught.
    private final class Backend extends ByteToMessageDecoder {
        private final StubStatements statements = new StubStatements();
        private boolean greeted;

        @Override
        protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> unused) {
            ByteBuf out = context.alloc().ioBuffer();
            if (!greeted && in.isReadable(Integer.BYTES) && in.isReadable(in.getInt(in.readerIndex()))) {
                in.skipBytes(in.getInt(in.readerIndex()));
                greet(out);
                greeted = true;
            }
            while (greeted && WireClients.hasMessage(in)) {
                int size = Frames.size(in, in.readerIndex());
                byte type = in.readByte();
                answer(type, in.skipBytes(Integer.BYTES).readSlice(size - Frames.HEADER), statements, out);
            }
            arrivals.increment();
            context.writeAndFlush(out, context.voidPromise());
        }

        /** The client sees the hang-up, and that fails the run. */
        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            context.close();
        }
    }

    private static void greet(ByteBuf out) {
        Frames.write(out, BackendMessages.AUTHENTICATION, new byte[Integer.BYTES]);
        PARAMETERS.forEach((name, value) -> BackendMessages.parameterStatus(out, name, value));
        Frames.write(out, BackendMessages.BACKEND_KEY_DATA, new byte[2 * Integer.BYTES]);
        BackendMessages.readyForQuery(out, BackendMessages.IDLE);
    }

    private static void answer(byte type, ByteBuf body, StubStatements statements, ByteBuf out) {
        switch (type) {
            case FrontendMessages.QUERY -> out.writeBytes(replyTo(body));
            case FrontendMessages.PARSE -> statements.parse(body, out);
            case FrontendMessages.BIND -> statements.bind(body, out);
            case FrontendMessages.CLOSE -> Frames.write(out, BackendMessages.CLOSE_COMPLETE);
            case FrontendMessages.DESCRIBE -> {
                if (body.readByte() == 'S') {
                    // Its one column is of no table, so Headroom shares no plan for it.
                    Frames.write(out, BackendMessages.PARAMETER_DESCRIPTION, new byte[Short.BYTES]);
                    describeRow(out, 1);
                } else if (statements.boundClientsRead()) {
                    describeRow(out, 1);
                } else {
                    Frames.write(out, BackendMessages.NO_DATA);
                }
            }
            case FrontendMessages.EXECUTE -> {
                if (statements.boundClientsRead()) {
                    StubStatements.row(out, 0, "0");
                    BackendMessages.commandComplete(out, "SELECT 1");
                } else {
                    statements.execute(out);
                }
            }
            case FrontendMessages.SYNC -> BackendMessages.readyForQuery(out, BackendMessages.IDLE);
            case FrontendMessages.FLUSH, FrontendMessages.TERMINATE -> {}
            default -> throw new ProtocolException("the stub has no answer to message type " + (char) type);
        }
    }

    private static byte[] replyTo(ByteBuf query) {
        if (startsWith(query, SELECT)) {
            return SELECTED;
        }
        return startsWith(query, UPDATE) ? UPDATED : reply(out -> answerPooler(Frames.readString(query), out));
    }

    private static boolean startsWith(ByteBuf query, ByteBuf word) {
        return ByteBufUtil.equals(query, query.readerIndex(), word, 0, word.readableBytes());
    }

    private static void answerPooler(String sql, ByteBuf out) {
        BackendMessages.commandComplete(out, "SET");

        if (sql.contains("set_config(")) {
            result(out, "", 0);
        }
        int settings = (int) SETTING_PROBE.matcher(sql).results().count();
        if (settings > 0) {
            result(out, "s", settings);
        }
    }

    private static void describeRow(ByteBuf out, int columns) {
        int mark = Frames.begin(out, BackendMessages.ROW_DESCRIPTION);
        out.writeShort(columns);
        for (int column = 0; column < columns; column++) {
            Frames.writeString(out, "value");
            // No table or column of origin, the type, its variable length, no modifier, and the text format.
            out.writeInt(0)
                    .writeShort(0)
                    .writeInt(TEXT_OID)
                    .writeShort(-1)
                    .writeInt(-1)
                    .writeShort(0);
        }
        Frames.end(out, mark);
    }

    /** One row, of a text and then some nulls. */
    private static void result(ByteBuf out, String first, int nulls) {
        describeRow(out, 1 + nulls);
        StubStatements.row(out, nulls, first);
        BackendMessages.commandComplete(out, "SELECT 1");
    }

    private static byte[] reply(Consumer<ByteBuf> messages) {
        ByteBuf out = Unpooled.buffer();
        messages.accept(out);
        BackendMessages.readyForQuery(out, BackendMessages.IDLE);
        return ByteBufUtil.getBytes(out);
    }
}
