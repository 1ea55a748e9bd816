package dev.headroom.proxy.relay;

import static java.util.Objects.requireNonNull;

import dev.headroom.core.admission.OpenFailure;
import dev.headroom.core.admission.Slot;
import dev.headroom.proxy.config.Target;
import dev.headroom.proxy.io.Link;
import dev.headroom.proxy.io.Loop;
import dev.headroom.proxy.state.ReportedParameters;
import dev.headroom.wire.BackendMessages;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.Frames;
import dev.headroom.wire.FrontendMessages;
import dev.headroom.wire.ProtocolException;
import dev.headroom.wire.SqlState;
import dev.headroom.wire.auth.AuthException;
import dev.headroom.wire.auth.Responder;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Opens one backend: resolves the host, connects to each address in turn, and logs in. */
final class Dial implements Link.Reader {
    /** The server's own answer to a login, which a client is told as it is. */
    static final class Rejection extends Exception {
        final transient ErrorResponse response;

        Rejection(ErrorResponse response) {
            super(response.message(), null, false, false);
            this.response = response;
        }
    }

    private static final int MAX_MESSAGE = 64 * 1024;
    private static final byte[] AUTHENTICATION_OK = new byte[Integer.BYTES];

    final Loop loop;

    private final Tenant tenant;
    private final Slot<Backend> slot;
    private final Target target;
    private final Responder responder;
    private final Map<String, String> reported = new HashMap<>();
    private byte[] cancelKey = {};
    private Runnable abort = () -> {};
    private @Nullable Link link;
    private boolean hashing;
    private boolean accepted;
    private boolean over;
    private OpenFailure failure = OpenFailure.UNREACHABLE;
    private @Nullable Exception cause;

    Dial(Tenant tenant, Slot<Backend> slot) {
        this.tenant = tenant;
        this.slot = slot;
        Login login = (Login) slot.key();
        target = login.target();
        responder = new Responder(target.role(), tenant.relay.secret(login.user()));
        loop = tenant.relay.loops.get(slot.affinity());
    }

    void start() {
        InetAddress literal = NetUtil.createInetAddressFromIpAddressString(target.host());
        if (literal != null) {
            loop.execute(() -> connect(List.of(literal).iterator()));
            return;
        }
        tenant.relay.loops.resolving().execute(() -> {
            try {
                List<InetAddress> addresses = List.of(InetAddress.getAllByName(target.host()));
                loop.execute(() -> connect(addresses.iterator()));
            } catch (UnknownHostException e) {
                loop.execute(() -> end(e));
            }
        });
    }

    /** The deadline has passed, or the proxy is closing. */
    void giveUp() {
        if (link == null) {
            end(new IOException("no answer from " + target.host() + ":" + target.port()));
        }
        abort.run();
    }

    private void connect(Iterator<InetAddress> addresses) {
        if (over) {
            return;
        }
        InetSocketAddress address = new InetSocketAddress(addresses.next(), target.port());
        abort = tenant.relay.loops.connect(loop, address, this::connected, problem -> {
            if (addresses.hasNext()) {
                loop.execute(() -> connect(addresses));
            } else {
                end(new IOException(target.host() + ":" + target.port() + ": " + problem.getMessage(), problem));
            }
        });
    }

    private void connected(Link opened) {
        link = opened;
        opened.setReader(this);
        FrontendMessages.startup(
                opened.out(), Map.of("user", Frames.toRaw(target.role()), "database", Frames.toRaw(target.database())));
    }

    @Override
    public void read(ByteBuf in) {
        while (!hashing && !over && cause == null && in.readableBytes() >= Frames.HEADER) {
            int size = Frames.size(in, in.readerIndex());
            if (size > MAX_MESSAGE) {
                throw new ProtocolException("the server does not speak PostgreSQL's protocol");
            }
            if (in.readableBytes() < size) {
                return;
            }
            byte type = in.readByte();
            message(type, in.skipBytes(Integer.BYTES).readSlice(size - Frames.HEADER));
        }
    }

    private void message(byte type, ByteBuf body) {
        switch (type) {
            case BackendMessages.AUTHENTICATION -> authenticate(ByteBufUtil.getBytes(body));
            case BackendMessages.PARAMETER_STATUS -> reported.put(Frames.readString(body), Frames.readString(body));
            case BackendMessages.BACKEND_KEY_DATA -> cancelKey = ByteBufUtil.getBytes(body);
            case BackendMessages.ERROR_RESPONSE -> reject(ErrorResponse.read(body));
            case BackendMessages.READY_FOR_QUERY -> ready();
            case BackendMessages.NOTICE_RESPONSE -> {}
            default -> throw new ProtocolException("the server sent message type " + type + " during login");
        }
    }

    private void authenticate(byte[] request) {
        hashing = true;
        accepted = Arrays.equals(request, AUTHENTICATION_OK);
        tenant.relay.authStep(
                loop, responder.isSlow(request), () -> responder.respond(request), (response, problem) -> {
                    hashing = false;
                    if (problem != null) {
                        reject(refusal(problem));
                    } else if (response != null) {
                        Frames.write(requireNonNull(link).out(), FrontendMessages.PASSWORD, response);
                    }
                    requireNonNull(link).resume();
                });
    }

    private ErrorResponse refusal(AuthException problem) {
        return ErrorResponse.fatal(
                SqlState.INVALID_AUTHORIZATION,
                "cannot log in to the server as \"%s\": %s".formatted(target.role(), problem.getMessage()));
    }

    /** The place stays taken until the server hangs up. */
    private void reject(ErrorResponse error) {
        String code = error.code();
        if (code.equals(SqlState.TOO_MANY_CONNECTIONS)) {
            failure = OpenFailure.SERVER_FULL;
        } else if (!code.startsWith("57") && !code.startsWith("53") && !code.startsWith("08")) {
            failure = OpenFailure.REJECTED;
        }
        cause = new Rejection(error.asFatal());
        requireNonNull(link).shutdownOutput();
    }

    private void ready() {
        if (!accepted) {
            throw new ProtocolException("the server skipped the rest of the authentication");
        }
        over = true;
        Link opened = requireNonNull(link);
        Backend backend = new Backend(tenant, slot, opened, cancelKey, ReportedParameters.of(reported));
        opened.setReader(backend);
        Greeting.forgetOutdated(tenant, (Login) slot.key(), backend.defaults);
        tenant.opened(slot, backend);
    }

    @Override
    public void failed(Throwable problem) {
        cause = new IOException(problem.getMessage(), problem);
        abort.run();
    }

    @Override
    public void closed() {
        end(cause != null ? cause : new IOException("the server hung up during login"));
    }

    private void end(Exception problem) {
        if (!over) {
            over = true;
            tenant.failedToOpen(slot, failure, problem);
        }
    }
}
