package dev.headroom.proxy.tls;

import dev.headroom.proxy.tls.TlsMaterial.Check;
import io.netty.buffer.ByteBuf;
import io.netty.internal.tcnative.SSL;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.Objects;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * One connection's TLS. It works from buffer to buffer, all of them direct, and holds none of its own while idle.
 *
 * <p>One thread uses it at a time, so its monitor is never contended. The monitor is there because a call that met
 * {@link #free} would end the process and not just the connection.
 */
public final class TlsSession {
    /** libpq leaves what does not fit its 8 KB buffer inside OpenSSL, where a client that polls never looks. */
    static final int MAX_RECORD = 8 * 1024;

    /** More than any cipher adds to a record. */
    private static final int RECORD_OVERHEAD = 128;

    /** What BoringSSL writes of its own accord passes through a buffer of this size, piece by piece. */
    private static final int OWN_OUTPUT = 256;

    private final TlsContext context;
    private final @Nullable String host;
    private final long bio;
    private long ssl;
    private @Nullable String objection;
    private boolean ended;

    TlsSession(TlsContext context, long ssl, @Nullable String host) {
        this.context = context;
        this.ssl = ssl;
        this.host = host;
        bio = SSL.bioNewByteBuffer(ssl, OWN_OUTPUT);
    }

    /**
     * Takes a handshake as far as the input allows, which may take milliseconds. There may be output after a failure too.
     *
     * @return null if it needs more input. Otherwise what is left of the input is for {@link #decrypt}.
     */
    public synchronized @Nullable TlsPeer handshake(ByteBuf in, ByteBuf out) throws SSLException {
        if (ssl == 0) {
            throw new SSLException("the connection is closed");
        }
        while (true) {
            readFrom(in);
            int result = SSL.doHandshake(ssl);
            int state = SSL.getError(ssl, result);
            objection = objection != null ? objection : Verifier.takeObjection();
            in.readerIndex(in.writerIndex() - SSL.bioLengthByteBuffer(bio));
            writeTo(out, OWN_OUTPUT);
            out.writerIndex(out.writerIndex() + SSL.bioFlushByteBuffer(bio));
            if (result == 1) {
                return peer();
            } else if (state == SSL.SSL_ERROR_WANT_READ) {
                return null;
            } else if (state != SSL.SSL_ERROR_WANT_WRITE) {
                throw new SSLException(BoringSsl.takeError() + (objection == null ? "" : ": " + objection));
            }
        }
    }

    private TlsPeer peer() throws SSLException {
        Check check = context.material.check();
        byte[] encoded = SSL.getPeerCertificate(ssl);
        try {
            X509Certificate certificate = encoded == null ? null : Certificates.parse(encoded);
            if (host != null
                    && check == Check.CHAIN_AND_NAME
                    && (certificate == null || !Certificates.isFor(certificate, host))) {
                throw new SSLException("certificate verify failed: the certificate is not for \"" + host + "\"");
            }
            return new TlsPeer(
                    (SSL.getVersion(ssl) + "/" + SSL.getCipherForSSL(ssl)).intern(),
                    TlsContext.ALPN.equals(SSL.getAlpnSelected(ssl)),
                    certificate == null || check == Check.NOTHING || objection != null
                            ? null
                            : Certificates.commonName(certificate),
                    host == null ? context.endPoint : Certificates.endPoint(Objects.requireNonNull(certificate)));
        } catch (CertificateException e) {
            throw new SSLException("the certificate cannot be read: " + e.getMessage(), e);
        }
    }

    /**
     * Consumes all of the input. The start of a record waits inside BoringSSL for the rest.
     *
     * @return false if nothing more will come, because the other side has said so or has broken the protocol
     */
    public synchronized boolean decrypt(ByteBuf in, ByteBuf out) {
        if (ssl == 0) {
            return false;
        }
        out.ensureWritable(in.readableBytes());
        readFrom(in);
        in.readerIndex(in.writerIndex());
        while (true) {
            int room = out.ensureWritable(1).writableBytes();
            int read = SSL.readFromSSL(ssl, BoringSsl.address(out) + out.writerIndex(), room);
            if (read <= 0) {
                boolean incomplete = SSL.getError(ssl, read) == SSL.SSL_ERROR_WANT_READ;
                SSL.clearError();
                return incomplete;
            }
            out.writerIndex(out.writerIndex() + read);
            if (read < room && SSL.bioLengthByteBuffer(bio) == 0) {
                return true;
            }
        }
    }

    /** The most that {@link #encrypt} makes of so many bytes. */
    public static int encryptedSize(int plain) {
        return plain + (plain / MAX_RECORD + 1) * RECORD_OVERHEAD + OWN_OUTPUT;
    }

    /** Consumes all of the input. Returns false if the connection is past carrying it. */
    public synchronized boolean encrypt(ByteBuf in, ByteBuf out) {
        if (ssl == 0 || ended) {
            return false;
        }
        writeTo(out, encryptedSize(in.readableBytes()));
        while (in.isReadable()) {
            int length = Math.min(in.readableBytes(), MAX_RECORD);
            if (SSL.writeToSSL(ssl, BoringSsl.address(in) + in.readerIndex(), length) != length) {
                SSL.clearError();
                ended = true;
                return false;
            }
            in.skipBytes(length);
        }
        out.writerIndex(out.capacity() - SSL.bioLengthByteBuffer(bio));
        return true;
    }

    /** Writes the record which says that no more will follow. The other direction stays open. */
    public synchronized void finish(ByteBuf out) {
        if (ssl != 0 && !ended) {
            ended = true;
            writeTo(out, encryptedSize(0));
            SSL.shutdownSSL(ssl);
            SSL.clearError();
            out.writerIndex(out.capacity() - SSL.bioLengthByteBuffer(bio));
        }
    }

    public synchronized void free() {
        if (ssl != 0) {
            SSL.freeSSL(ssl);
            ssl = 0;
        }
    }

    private void readFrom(ByteBuf in) {
        SSL.bioSetByteBuffer(bio, BoringSsl.address(in) + in.readerIndex(), in.readableBytes(), false);
    }

    private void writeTo(ByteBuf out, int atLeast) {
        out.ensureWritable(atLeast);
        SSL.bioSetByteBuffer(bio, BoringSsl.address(out) + out.writerIndex(), out.writableBytes(), true);
    }
}
