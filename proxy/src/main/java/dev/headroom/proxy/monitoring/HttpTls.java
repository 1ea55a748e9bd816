package dev.headroom.proxy.monitoring;

import dev.headroom.proxy.tls.TlsSession;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import javax.net.ssl.SSLException;

/** TLS under one HTTP connection, which ends after its one reply. All of it runs on the HTTP server's own thread. */
final class HttpTls extends ChannelDuplexHandler {
    private final TlsSession session;
    private boolean secured;

    HttpTls(TlsSession session) {
        this.session = session;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Whatever fails, the connection closes at its deadline.
    @Override
    public void channelRead(ChannelHandlerContext context, Object message) throws SSLException {
        ByteBuf records = direct(context, (ByteBuf) message);
        try {
            if (!secured) {
                ByteBuf answer = context.alloc().directBuffer();
                try {
                    secured = session.handshake(records, answer) != null;
                } finally {
                    context.writeAndFlush(answer);
                }
            }
            if (secured && records.isReadable()) {
                ByteBuf plain = context.alloc().directBuffer();
                boolean goesOn = session.decrypt(records, plain);
                context.fireChannelRead(plain);
                if (!goesOn) {
                    context.close();
                }
            }
        } finally {
            records.release();
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The promise hears of it.
    @Override
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
        ByteBuf plain = direct(context, (ByteBuf) message);
        ByteBuf records = context.alloc().directBuffer(TlsSession.encryptedSize(plain.readableBytes()));
        boolean sealed = session.encrypt(plain, records);
        plain.release();
        context.write(records, promise);
        if (!sealed) {
            context.close();
        }
    }

    /** Takes over a buffer, and returns its bytes in one that the library can address. */
    private static ByteBuf direct(ChannelHandlerContext context, ByteBuf bytes) {
        try {
            return context.alloc().directBuffer(bytes.readableBytes() + 1).writeBytes(bytes);
        } finally {
            bytes.release();
        }
    }

    @Override
    public void handlerRemoved(ChannelHandlerContext context) {
        session.free();
    }
}
