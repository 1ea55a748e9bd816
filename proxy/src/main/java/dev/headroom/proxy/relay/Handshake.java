package dev.headroom.proxy.relay;

import static java.util.Objects.requireNonNull;

import dev.headroom.proxy.config.AuthType;
import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.config.User;
import dev.headroom.proxy.io.Link;
import dev.headroom.wire.BackendMessages;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.Frames;
import dev.headroom.wire.FrontendMessages;
import dev.headroom.wire.ProtocolException;
import dev.headroom.wire.SqlState;
import dev.headroom.wire.StartupPacket;
import dev.headroom.wire.auth.AuthException;
import dev.headroom.wire.auth.Challenge;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** A client's connection from its first byte until it has proved who it is. A {@link Greeting} takes it from there. */
final class Handshake implements Link.Reader {
    private enum State {
        STARTUP,
        PASSWORD,
        /** Hashing a password, or passing a cancel on. */
        WAITING,
        OVER
    }

    private static final int PACKET_HEADER = 2 * Integer.BYTES;
    private static final int MAX_PASSWORD_MESSAGE = 65_535;
    private static final ErrorResponse TIMED_OUT =
            ErrorResponse.fatal(SqlState.QUERY_CANCELED, "the login took too long (proxy.login_timeout)");

    private final Relay relay;
    private final Link link;
    private final @Nullable Future<?> deadline;
    private State state = State.STARTUP;
    private int encryptionRequests;
    private @Nullable Seat seat;
    private @Nullable StartupPacket startup;
    private @Nullable Challenge challenge;
    private @Nullable Greeting greeting;

    Handshake(Relay relay, Link link) {
        this.relay = relay;
        this.link = link;
        long timeout = relay.config().loginTimeout().toNanos();
        deadline = timeout == 0 ? null : link.loop().scheduleCancellable(() -> link.execute(this::timedOut), timeout);
    }

    @Override
    public void read(ByteBuf in) {
        boolean progress = true;
        while (progress) {
            progress = state == State.STARTUP ? readPacket(in) : state == State.PASSWORD && readPassword(in);
        }
    }

    private boolean readPacket(ByteBuf in) {
        if (in.readableBytes() < Integer.BYTES) {
            return false;
        }
        int length = in.getInt(in.readerIndex());
        if (length < PACKET_HEADER || length > StartupPacket.MAX_LENGTH) {
            throw new ProtocolException("invalid length of startup packet");
        }
        if (in.readableBytes() < length) {
            return false;
        }
        int code = in.skipBytes(Integer.BYTES).readInt();
        ByteBuf body = in.readSlice(length - PACKET_HEADER);
        switch (code) {
            case StartupPacket.SSL_REQUEST, StartupPacket.GSS_REQUEST -> declineEncryption();
            case StartupPacket.CANCEL_REQUEST -> cancel(ByteBufUtil.getBytes(body));
            default -> start(StartupPacket.read(code, body));
        }
        return true;
    }

    private void declineEncryption() {
        if (++encryptionRequests > 2) {
            throw new ProtocolException("encryption was asked for again");
        }
        link.out().writeByte('N');
    }

    /** As PostgreSQL does, it hangs up once the cancel has been delivered, and says nothing either way. */
    private void cancel(byte[] key) {
        state = State.WAITING;
        relay.sessions.cancel(key, link::abort);
    }

    private void start(StartupPacket packet) {
        startup = packet;
        ProxyConfig config = relay.config();
        if (packet.version() > StartupPacket.PROTOCOL_3_2
                || !packet.unknownOptions().isEmpty()) {
            BackendMessages.negotiateProtocolVersion(
                    link.out(), Math.min(packet.version(), StartupPacket.PROTOCOL_3_2), packet.unknownOptions());
        }
        seat = relay.seats.take(link, packet);
        seat.occupy(reason -> refuse(requireNonNull(reason)));
        if (config.authType() == AuthType.TRUST) {
            authenticated();
            return;
        }
        User user = config.directory().user(packet.user());
        challenge = Challenge.start(
                packet.user(), user == null ? null : relay.secret(user), config.authType() == AuthType.MD5);
        Frames.write(link.out(), BackendMessages.AUTHENTICATION, challenge.opening());
        state = State.PASSWORD;
    }

    private boolean readPassword(ByteBuf in) {
        if (in.readableBytes() < Frames.HEADER) {
            return false;
        }
        int size = Frames.size(in, in.readerIndex());
        if (in.getByte(in.readerIndex()) != FrontendMessages.PASSWORD || size > MAX_PASSWORD_MESSAGE) {
            throw new ProtocolException("expected a password response");
        }
        if (in.readableBytes() < size) {
            return false;
        }
        byte[] response = ByteBufUtil.getBytes(in.skipBytes(Frames.HEADER).readSlice(size - Frames.HEADER));
        Challenge exchange = requireNonNull(challenge);
        state = State.WAITING;
        relay.authStep(link.loop(), exchange.isSlow(), () -> exchange.respond(response), this::checked);
        return true;
    }

    private void checked(byte @Nullable [] next, @Nullable AuthException problem) {
        if (state == State.OVER) {
            return;
        }
        if (problem != null) {
            refuse(
                    problem.isProtocolViolation()
                            ? ErrorResponse.fatal(SqlState.PROTOCOL_VIOLATION, String.valueOf(problem.getMessage()))
                            : ErrorResponse.fatal(
                                    SqlState.INVALID_PASSWORD,
                                    "password authentication failed for user \"%s\""
                                            .formatted(requireNonNull(startup).user())));
            return;
        }
        if (next != null) {
            Frames.write(link.out(), BackendMessages.AUTHENTICATION, next);
        }
        state = State.PASSWORD;
        if (requireNonNull(challenge).isAuthenticated()) {
            authenticated();
        }
        link.resume();
    }

    private void authenticated() {
        Frames.write(link.out(), BackendMessages.AUTHENTICATION, new byte[Integer.BYTES]);
        state = State.OVER;
        Seat taken = requireNonNull(seat);
        seat = null;
        if (taken.console) {
            end();
            relay.openConsole(taken, false);
            return;
        }
        greeting = new Greeting(taken, requireNonNull(startup), this::end);
        greeting.start();
    }

    private void timedOut() {
        if (greeting == null) {
            refuse(TIMED_OUT);
        } else {
            greeting.giveUp(TIMED_OUT);
        }
    }

    private void refuse(ErrorResponse error) {
        if (state != State.OVER) {
            end();
            relay.dismiss(link, error);
        }
    }

    @Override
    public void failed(Throwable cause) {
        refuse(Relay.explain(cause));
    }

    @Override
    public void closed() {
        end();
    }

    private void end() {
        state = State.OVER;
        if (deadline != null) {
            deadline.cancel(false);
        }
        if (seat != null) {
            seat.leave();
        }
    }
}
