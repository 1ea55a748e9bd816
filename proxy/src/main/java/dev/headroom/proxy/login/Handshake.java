package dev.headroom.proxy.login;

import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.config.SslMode;
import dev.headroom.proxy.io.Causes;
import dev.headroom.proxy.io.Link;
import dev.headroom.proxy.io.LogText;
import dev.headroom.proxy.io.SocketAddresses;
import dev.headroom.proxy.io.TlsHandshake;
import dev.headroom.proxy.session.ClientConnection;
import dev.headroom.proxy.session.ClientHandler;
import dev.headroom.proxy.tls.TlsContext;
import dev.headroom.proxy.tls.TlsPeer;
import dev.headroom.wire.BackendMessages;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.ProtocolException;
import dev.headroom.wire.SqlState;
import dev.headroom.wire.StartupPacket;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.concurrent.Future;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A client's connection from its first byte to its startup packet, where a {@link ClientAuthentication} takes over. It also keeps the
 * deadline for the whole login.
 */
final class Handshake implements Link.Reader {
    private enum State {
        READING,
        SECURING,
        CANCELLING,
        OVER
    }

    private static final Logger LOG = LoggerFactory.getLogger(Handshake.class);
    private static final int PACKET_HEADER = 2 * Integer.BYTES;
    private static final byte TLS_RECORD = 0x16;
    private static final ErrorResponse TIMED_OUT = ErrorResponse.fatal(
            SqlState.QUERY_CANCELED,
            "the login took too long (proxy.login_timeout, or client_login_timeout in an ini)");

    private final Logins logins;
    private final Link link;
    private final @Nullable Future<?> deadline;
    private State state = State.READING;
    private boolean sslAnswered;
    private boolean gssAnswered;
    private boolean clockStopped;
    private @Nullable TlsPeer tls;
    private @Nullable ClientConnection connection;

    Handshake(Logins logins, Link link) {
        this.logins = logins;
        this.link = link;
        long timeout = logins.config.get().loginTimeout().toNanos();
        deadline = timeout == 0 ? null : link.loop().scheduleCancellable(() -> link.execute(this::timedOut), timeout);
    }

    @Override
    public void read(ByteBuf in) {
        if (state == State.READING
                && tls == null
                && !sslAnswered
                && !gssAnswered
                && in.isReadable()
                && in.getByte(in.readerIndex()) == TLS_RECORD) {
            secureDirectly();
        }
        while (state == State.READING && in.readableBytes() >= Integer.BYTES) {
            int length = in.getInt(in.readerIndex());
            if (length < PACKET_HEADER || length - Integer.BYTES > StartupPacket.MAX_LENGTH) {
                throw new ProtocolException(
                        "invalid length of startup packet: the client does not speak PostgreSQL's protocol, or has sent more than "
                                + StartupPacket.MAX_LENGTH + " bytes");
            }
            if (in.readableBytes() < length) {
                return;
            }
            int code = in.skipBytes(Integer.BYTES).readInt();
            ByteBuf body = in.readSlice(length - PACKET_HEADER);
            switch (code) {
                case StartupPacket.SSL_REQUEST -> {
                    answerEncryption(sslAnswered, tls == null ? tlsContext() : null, in);
                    sslAnswered = true;
                }
                case StartupPacket.GSS_REQUEST -> {
                    answerEncryption(gssAnswered, null, in);
                    gssAnswered = true;
                }
                case StartupPacket.CANCEL_REQUEST -> cancel(ByteBufUtil.getBytes(body));
                default ->
                    start(StartupPacket.read(
                            code,
                            body,
                            logins.config.get().clients().ignoredParameters(),
                            logins.config.get().backends().trackedParameters()));
            }
        }
    }

    private @Nullable TlsContext tlsContext() {
        return link.addresses.isUnix() ? null : logins.config.tls().forClients();
    }

    private void secureDirectly() {
        TlsContext context = tlsContext();
        if (context == null) {
            hangUp("it began with TLS, which is switched off");
        } else {
            secure(context, true);
        }
    }

    private void answerEncryption(boolean again, @Nullable TlsContext context, ByteBuf rest) {
        if (again) {
            throw new ProtocolException(SqlState.FEATURE_NOT_SUPPORTED, "encryption was asked for again");
        }
        // Somebody on the way may have put these bytes there, to be taken for the client's once the link is secure.
        if (context != null && rest.isReadable()) {
            throw new ProtocolException("received unencrypted data after SSL request");
        }
        link.out().writeByte(context == null ? 'N' : 'S');
        if (context != null) {
            gssAnswered = true;
            secure(context, false);
        }
    }

    private void secure(TlsContext context, boolean direct) {
        state = State.SECURING;
        TlsHandshake.start(link, logins.workers.clients(), context::accept, this, peer -> {
            if (state == State.SECURING) {
                tls = peer;
                state = State.READING;
            }
            // Only ALPN shows that such a client was not led here while speaking another protocol.
            if (direct && !peer.namesProtocol()) {
                refuse(ErrorResponse.fatal(
                        SqlState.PROTOCOL_VIOLATION, "direct TLS needs the ALPN protocol \"postgresql\""));
            }
        });
    }

    /** As PostgreSQL does, it hangs up once the cancel has been delivered, and says nothing either way. */
    private void cancel(byte[] key) {
        state = State.CANCELLING;
        logins.cancels().cancel(key, () -> link.execute(link::close));
    }

    private void start(StartupPacket packet) {
        if (tls == null
                && !link.addresses.isUnix()
                && logins.config.get().clientTls().mode().atLeast(SslMode.REQUIRE)) {
            throw new ProtocolException(SqlState.INVALID_AUTHORIZATION, "SSL required");
        }
        if (packet.version() > StartupPacket.PROTOCOL_3_2
                || !packet.unknownOptions().isEmpty()) {
            BackendMessages.negotiateProtocolVersion(
                    link.out(), Math.min(packet.version(), StartupPacket.PROTOCOL_3_2), packet.unknownOptions());
        }
        ProxyConfig config = logins.config.get();
        StartupPacket named = packet.withNames(
                config.source().userMeantBy(packet.user()), config.directory().databaseMeantBy(packet.database()));
        connection = logins.clients.take(link, named);
        leave();
        new ClientAuthentication(logins, connection, named, tls, this::stopClock).start();
    }

    private void timedOut() {
        if (connection == null) {
            refuse(TIMED_OUT);
        } else if (!clockStopped) {
            connection.handler().loginTimedOut(TIMED_OUT);
        }
    }

    /** Too many connections are at this stage, and this is the oldest. */
    void makeWay() {
        refuse(ErrorResponse.fatal(SqlState.TOO_MANY_CONNECTIONS, "too many connections are waiting to log in"));
    }

    private void refuse(ErrorResponse error) {
        if (state == State.READING) {
            error.write(link.out());
        }
        hangUp(error.message());
    }

    private void hangUp(String reason) {
        if (state != State.OVER) {
            if (logins.config.get().log().poolerErrors()) {
                LOG.warn(
                        "client {} closing because: {}",
                        SocketAddresses.withPort(link.addresses.remoteAddress()),
                        LogText.printable(reason));
            }
            closed();
            link.close();
        }
    }

    @Override
    public void failed(Throwable cause) {
        if (cause instanceof SSLException) {
            hangUp("TLS handshake failed: " + Causes.describe(cause));
        } else {
            refuse(ClientHandler.explain(cause));
        }
    }

    @Override
    public void closed() {
        leave();
        stopClock();
    }

    private void leave() {
        state = State.OVER;
        logins.identified(this);
    }

    private void stopClock() {
        clockStopped = true;
        if (deadline != null) {
            deadline.cancel(false);
        }
    }
}
