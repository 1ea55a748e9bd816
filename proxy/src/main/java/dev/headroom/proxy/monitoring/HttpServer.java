package dev.headroom.proxy.monitoring;

import dev.headroom.proxy.tls.TlsContext;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpServerCodec;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** Takes on each new connection, within limits of size, number and time. All of them are on one event loop. */
final class HttpServer extends ChannelInitializer<DuplexChannel> {
    static final int MOST_CONNECTIONS = 64;
    static final int LONGEST_LINE = 4096;

    /** Room for a browser's cookies, which it sends to every port of a host. */
    static final int MOST_HEADER_BYTES = 32 * 1024;

    /** From connecting to having read the reply. */
    static final Duration DEADLINE = Duration.ofSeconds(10);

    private final Site site;
    private final Supplier<@Nullable TlsContext> tls;

    /** Oldest first. */
    private final Set<Exchange> open = new LinkedHashSet<>();

    HttpServer(Site site, Supplier<@Nullable TlsContext> tls) {
        this.tls = tls;
        this.site = site;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // Closing cannot fail in a way that matters.
    protected void initChannel(DuplexChannel channel) throws SSLException {
        TlsContext context = tls.get();
        if (context != null) {
            channel.pipeline().addLast(new HttpTls(context.accept()));
        }
        makeRoom();
        Exchange exchange = new Exchange(site, channel);
        open.add(exchange);
        Future<?> deadline = channel.eventLoop().schedule(exchange::close, DEADLINE.toNanos(), TimeUnit.NANOSECONDS);
        channel.closeFuture().addListener(closed -> {
            deadline.cancel(false);
            open.remove(exchange);
        });
        serve(channel, exchange);
    }

    private static void serve(Channel channel, Exchange exchange) {
        // A pooled allocator would keep memory for this thread between scrapes.
        channel.config().setAllocator(UnpooledByteBufAllocator.DEFAULT);
        HttpDecoderConfig limits =
                new HttpDecoderConfig().setMaxInitialLineLength(LONGEST_LINE).setMaxHeaderSize(MOST_HEADER_BYTES);
        channel.pipeline().addLast(new HttpServerCodec(limits), exchange);
    }

    /** Refusing the newcomer would let silent connections keep a liveness probe out. */
    private void makeRoom() {
        if (open.size() >= MOST_CONNECTIONS) {
            Exchange leastUseful = open.stream()
                    .min(Comparator.comparing(Exchange::isBeingAnswered))
                    .orElseThrow();
            open.remove(leastUseful);
            leastUseful.close();
        }
    }
}
