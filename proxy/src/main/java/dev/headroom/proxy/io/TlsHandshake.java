package dev.headroom.proxy.io;

import dev.headroom.proxy.tls.TlsPeer;
import dev.headroom.proxy.tls.TlsSession;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * Takes a link through a TLS handshake and gives it back to its reader. Every step runs on a worker, because signatures
 * and key exchanges take as long as a hundred requests.
 */
public final class TlsHandshake implements Link.Reader {
    /** Called on the worker, where loading the library holds nobody up. */
    public interface Opener {
        TlsSession open() throws SSLException;
    }

    private final Link link;
    private final Executor worker;
    private final Opener opener;
    private final Link.Reader owner;
    private final Consumer<TlsPeer> secured;

    /** The worker's while it is busy, and otherwise the loop's. */
    private @Nullable TlsSession session;

    private boolean busy;
    private volatile boolean over;

    private TlsHandshake(Link link, Executor worker, Opener opener, Link.Reader owner, Consumer<TlsPeer> secured) {
        this.link = link;
        this.worker = worker;
        this.opener = opener;
        this.owner = owner;
        this.secured = secured;
    }

    /** The owner hears of a failure, as an {@link SSLException}, and of the link's end. The link may not move meanwhile. */
    public static void start(Link link, Executor worker, Opener opener, Link.Reader owner, Consumer<TlsPeer> secured) {
        TlsHandshake handshake = new TlsHandshake(link, worker, opener, owner, secured);
        link.setReader(handshake);
        handshake.submit(new byte[0]);
    }

    @Override
    public void read(ByteBuf in) {
        if (!busy && !over && in.isReadable()) {
            submit(ByteBufUtil.getBytes(in));
        }
    }

    /** The input stays in the link until it is known how much of it the handshake took. */
    private void submit(byte[] input) {
        busy = true;
        worker.execute(() -> link.loop().execute(step(input)));
    }

    /** Returns what the loop is to do next. */
    private Runnable step(byte[] input) {
        ByteBuf in = Buffers.allocator().directBuffer(input.length + 1).writeBytes(input);
        ByteBuf out = Buffers.allocator().directBuffer();
        try {
            if (session == null) {
                session = opener.open();
            }
            TlsSession current = session;
            TlsPeer peer = over ? null : current.handshake(in, out);
            byte[] output = ByteBufUtil.getBytes(out);
            int taken = in.readerIndex();
            return () -> advance(current, taken, output, peer);
        } catch (SSLException | RuntimeException e) {
            byte[] alert = ByteBufUtil.getBytes(out);
            return () -> fail(alert, e);
        } finally {
            in.release();
            out.release();
        }
    }

    private void advance(TlsSession current, int taken, byte[] output, @Nullable TlsPeer peer) {
        busy = false;
        if (over) {
            end();
            return;
        }
        link.out().writeBytes(output);
        link.consume(taken);
        if (peer == null) {
            link.resume();
        } else {
            link.encrypt(current, peer);
            link.setReader(owner);
            secured.accept(peer);
        }
    }

    private void fail(byte[] alert, Exception cause) {
        busy = false;
        if (over) {
            end();
        } else {
            link.out().writeBytes(alert);
            failed(cause);
        }
    }

    @Override
    public void failed(Throwable cause) {
        end();
        owner.failed(cause);
    }

    @Override
    public void closed() {
        end();
        owner.closed();
    }

    private void end() {
        over = true;
        if (!busy && session != null) {
            session.free();
        }
    }
}
