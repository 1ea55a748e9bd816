package dev.headroom.proxy.server;

import static java.util.Objects.requireNonNull;

import dev.headroom.core.admission.OpenFailure;
import dev.headroom.core.failover.Host;
import dev.headroom.core.failover.NetworkTimeouts;
import dev.headroom.core.failover.Server;
import dev.headroom.proxy.config.ChannelBinding;
import dev.headroom.proxy.config.SslMode;
import dev.headroom.proxy.config.Target;
import dev.headroom.proxy.config.TlsOptions;
import dev.headroom.proxy.io.AuthStep;
import dev.headroom.proxy.io.Causes;
import dev.headroom.proxy.io.Endpoint;
import dev.headroom.proxy.io.Link;
import dev.headroom.proxy.io.Loop;
import dev.headroom.proxy.tls.TlsPeer;
import dev.headroom.wire.BackendMessages;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.Frame;
import dev.headroom.wire.Frames;
import dev.headroom.wire.FrontendMessages;
import dev.headroom.wire.ProtocolException;
import dev.headroom.wire.SqlState;
import dev.headroom.wire.auth.Responder;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Connects to a server and logs in, for a backend or for a control connection. It belongs to its loop.
 *
 * <p>A secret that the server rejects is followed by one other, if there is one.
 *
 * <p>A server may offer TLS and yet admit a user only without it. Where sslmode allows, that is tried next, as in libpq.
 */
public final class LoginExchange implements ServerConnector.Outcome, Link.Reader {
    /** Called on the loop. Exactly one of the first two is called. */
    public interface Outcome {
        /** Must give the link a reader. */
        void loggedIn(ServerConnection connection);

        /** The server has hung up by now, or was never reached. */
        void loginFailed(Exception cause);

        /** A host is slow to answer, and may have been left for the next. */
        default void stalled(Host host, boolean passedOver) {}
    }

    /** An error that ends a login, and that a client is told as it is. */
    public static final class Rejection extends Exception {
        public final transient ErrorResponse response;
        /** It is the proxy that could not go on, for want of a password or a key. */
        private final boolean lacksSecret;

        public Rejection(ErrorResponse response) {
            this(response, false);
        }

        private Rejection(ErrorResponse response, boolean lacksSecret) {
            super(response.message(), null, false, false);
            this.response = response.asFatal();
            this.lacksSecret = lacksSecret;
        }
    }

    /** The file or the command may give one in a moment, so requests go on waiting. */
    private static final class NoPassword extends IOException {
        NoPassword(String problem) {
            super(problem);
        }
    }

    private static final byte[] AUTHENTICATION_OK = new byte[Integer.BYTES];

    private final Dialer dialer;
    private final Loop loop;
    private final Target target;
    private final ServerSecret secret;
    private final Map<String, String> parameters;
    private final String outdatedVerifierRemedy;
    private final Outcome outcome;
    private final Map<String, String> reported = new HashMap<>();
    private ServerConnector connector;
    private ServerConnector.@Nullable Connection connection;
    private @Nullable Responder responder;
    private ServerSecret.@Nullable Attempt attempt;
    private byte[] cancelKey = {};
    private boolean hashing;
    private boolean accepted;
    private boolean givenUp;
    private boolean over;
    private @Nullable Exception cause;
    private @Nullable Exception tlsRejection;
    private @Nullable Rejection firstRejection;

    /**
     * It does nothing until it is started.
     *
     * @param server null for the first of the hosts that answers
     * @param parameters for the startup packet, raw, beside the user and the database
     * @param outdatedVerifierRemedy ends the error for a verifier that is no longer the server's
     */
    public LoginExchange(
            Dialer dialer,
            Loop loop,
            Target target,
            List<Host> hosts,
            @Nullable Server server,
            ServerSecret secret,
            Map<String, String> parameters,
            String outdatedVerifierRemedy,
            Outcome outcome) {
        this.dialer = dialer;
        this.loop = loop;
        this.target = target;
        this.secret = secret;
        this.parameters = new LinkedHashMap<>(parameters);
        this.parameters.put("user", Frames.toRaw(target.role()));
        this.parameters.put("database", Frames.toRaw(target.database()));
        this.outdatedVerifierRemedy = outdatedVerifierRemedy;
        this.outcome = outcome;
        connector = server != null && server.address() != null
                ? new ServerConnector(dialer, loop, endpointOf(server), target.tls())
                : new ServerConnector(dialer, loop, server == null ? hosts : List.of(server.host()), target.tls());
    }

    public static OpenFailure kindOf(@Nullable Throwable cause) {
        return cause instanceof Rejection rejection
                ? OpenFailure.of(rejection.response.code())
                : OpenFailure.UNREACHABLE;
    }

    /** If so, the failure says nothing about the server, and the next client's login may bring what is missing. */
    public static boolean lacksSecret(Exception cause) {
        return cause instanceof NoPassword || (cause instanceof Rejection rejection && rejection.lacksSecret);
    }

    /** Every server that was tried is up, and no TLS could be settled with it. */
    public static boolean isTlsMismatch(Exception cause) {
        return cause instanceof ServerConnector.TlsMismatch;
    }

    /** From any thread. */
    @SuppressWarnings("FutureReturnValueIgnored") // Both outcomes are dealt with.
    public void start() {
        secret.first()
                .whenComplete((first, problem) -> loop.execute(() -> {
                    if (problem == null) {
                        attempt = first;
                        connect();
                    } else {
                        fail(new NoPassword(Causes.describe(problem)));
                    }
                }));
    }

    private void connect() {
        if (!over) {
            connector.start(this, NetworkTimeouts.CONNECTING);
        }
    }

    /** The one that is being tried, or was reached. */
    public Host host() {
        return connector.host();
    }

    /** Why it has not logged in yet. */
    public IOException silence() {
        return attempt == null
                ? new NoPassword(
                        "the file or command for the password of \"" + target.role() + "\" has not given it yet")
                : new IOException("no answer from " + host());
    }

    /** Also closes a connection that has been handed over. */
    public void giveUp() {
        givenUp = true;
        cause = cause != null ? cause : silence();
        connector.giveUp();
        if (connection == null) {
            fail(cause);
        }
    }

    @Override
    public void stalled(Host host, boolean passedOver) {
        connection = passedOver ? null : connection;
        outcome.stalled(host, passedOver);
    }

    @Override
    public void unreachable(IOException problem) {
        fail(problem);
    }

    @Override
    public void reached(ServerConnector.Connection opened) {
        connection = opened;
        opened.link().setReader(this);
        TlsPeer tls = opened.tls();
        ChannelBinding binding = target.tls().channelBinding();
        responder = new Responder(
                target.role(),
                requireNonNull(attempt).secret(),
                tls == null || binding == ChannelBinding.DISABLE ? null : tls.endPoint(),
                binding == ChannelBinding.REQUIRE);
        FrontendMessages.startup(opened.link().out(), parameters);
    }

    @Override
    public void read(ByteBuf in) {
        Frame frame;
        while (!hashing && !over && cause == null && (frame = Frame.readShort(in)) != null) {
            ByteBuf body = frame.body();
            switch (frame.type()) {
                case BackendMessages.AUTHENTICATION -> authenticate(ByteBufUtil.getBytes(body));
                case BackendMessages.PARAMETER_STATUS -> reported.put(Frames.readString(body), Frames.readString(body));
                case BackendMessages.BACKEND_KEY_DATA -> cancelKey = ByteBufUtil.getBytes(body);
                case BackendMessages.ERROR_RESPONSE -> reject(new Rejection(ErrorResponse.read(body)));
                case BackendMessages.READY_FOR_QUERY -> succeed();
                case BackendMessages.NOTICE_RESPONSE -> {}
                default ->
                    throw new ProtocolException("the server sent message type " + frame.type() + " during login");
            }
        }
    }

    private void authenticate(byte[] request) {
        hashing = true;
        accepted = Arrays.equals(request, AUTHENTICATION_OK);
        Responder exchange = requireNonNull(responder);
        Link link = requireNonNull(connection).link();
        Executor worker = exchange.isSlow(request) ? dialer.loops.workers().servers() : null;
        AuthStep.run(loop, worker, () -> exchange.respond(request), (response, problem) -> {
            hashing = false;
            if (problem != null) {
                String remedy = problem.isVerifierOutdated() ? outdatedVerifierRemedy : "";
                String message = "cannot log in to the server as \"%s\": %s%s"
                        .formatted(target.role(), problem.getMessage(), remedy);
                reject(new Rejection(ErrorResponse.fatal(SqlState.INVALID_AUTHORIZATION, message), true));
            } else if (response != null) {
                Frames.write(link.out(), FrontendMessages.PASSWORD, response);
            }
            link.resume();
        });
    }

    /** The connection counts until the server hangs up, so the outcome waits for that. */
    private void reject(Rejection rejection) {
        cause = rejection;
        requireNonNull(connection).link().shutdownOutput();
    }

    private void succeed() {
        if (!accepted) {
            throw new ProtocolException("the server skipped the rest of the authentication");
        }
        ServerConnector.Connection opened = requireNonNull(connection);
        over = true;
        connector.stopWatching();
        int pid = cancelKey.length < Integer.BYTES
                ? 0
                : ByteBuffer.wrap(cancelKey).getInt();
        Canceller canceller = new Canceller(dialer, opened, cancelKey);
        outcome.loggedIn(new ServerConnection(opened.link(), opened.endpoint(), pid, canceller, reported));
    }

    @Override
    public void failed(Throwable problem) {
        cause = new IOException(Causes.describe(problem), problem);
        connector.giveUp();
    }

    @Override
    public void closed() {
        ServerConnector.Connection ended = requireNonNull(connection);
        boolean refusedByHba = !accepted
                && cause instanceof Rejection rejection
                && rejection.response.message().contains("pg_hba.conf");
        if (refusedByHba
                && !givenUp
                && ended.tls() != null
                && !target.tls().mode().atLeast(SslMode.REQUIRE)) {
            tlsRejection = cause;
            connectAgain(ended.endpoint(), null);
        } else if (refusedByHba && tlsRejection != null) {
            fail(tlsRejection);
        } else if (!accepted
                && !givenUp
                && !refusedByHba
                && cause instanceof Rejection rejection
                && SqlState.isInvalidAuthorization(rejection.response.code())) {
            tryAnotherSecret(ended, rejection);
        } else {
            fail(cause != null ? cause : new IOException("the server hung up during login"));
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // It cannot fail.
    private void tryAnotherSecret(ServerConnector.Connection ended, Rejection rejection) {
        if (firstRejection != null) {
            fail(firstRejection);
            return;
        }
        firstRejection = rejection;
        connection = null;
        connector.stopWatching();
        secret.after(requireNonNull(attempt))
                .thenAccept(next -> loop.execute(() -> {
                    if (next.isEmpty()) {
                        fail(rejection);
                    } else {
                        attempt = next.get();
                        connectAgain(ended.endpoint(), ended.options());
                    }
                }));
    }

    private void connectAgain(Endpoint endpoint, @Nullable TlsOptions tls) {
        cause = null;
        connection = null;
        connector.stopWatching();
        connector = new ServerConnector(dialer, loop, endpoint, tls);
        connect();
    }

    private void fail(Exception problem) {
        if (!over) {
            over = true;
            connector.stopWatching();
            outcome.loginFailed(problem);
        }
    }

    private static Endpoint endpointOf(Server server) {
        String address = server.address();
        return new Endpoint(
                server.host().name(),
                server.host().port(),
                address == null ? null : NetUtil.createInetAddressFromIpAddressString(address));
    }
}
