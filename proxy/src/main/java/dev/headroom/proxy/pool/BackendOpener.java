package dev.headroom.proxy.pool;

import static java.util.Objects.requireNonNull;

import dev.headroom.core.admission.CloseReason;
import dev.headroom.core.admission.OpenFailure;
import dev.headroom.core.admission.Slot;
import dev.headroom.core.failover.Host;
import dev.headroom.core.failover.Server;
import dev.headroom.core.failover.TargetSessionAttrs;
import dev.headroom.core.replicas.Replica;
import dev.headroom.core.replicas.SessionFacts;
import dev.headroom.fleet.Fleet;
import dev.headroom.fleet.locator.ServerAssignment;
import dev.headroom.proxy.config.Target;
import dev.headroom.proxy.io.Causes;
import dev.headroom.proxy.io.Link;
import dev.headroom.proxy.io.Loop;
import dev.headroom.proxy.server.LoginExchange;
import dev.headroom.proxy.server.ServerConnection;
import dev.headroom.proxy.server.ServerLogin;
import dev.headroom.proxy.server.ServerSecret;
import dev.headroom.wire.BackendMessages;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.Frame;
import dev.headroom.wire.Frames;
import dev.headroom.wire.FrontendMessages;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Opens one backend: finds a server, logs in, and runs the connect query. One on a replica then shows that it has reached the server
 * whose position is watched. It tries the hosts in order if any will do, and
 * otherwise goes to the one that has been chosen. What it meets on the way guides the next.
 */
final class BackendOpener implements LoginExchange.Outcome, Link.Reader {
    final Loop loop;
    private final ServerPool server;
    private final Tenants tenants;
    private final Slot<PooledConnection> slot;
    private final ServerLogin login;
    private final Target target;
    private final ServerSecret secret;
    private final @Nullable ConnectQuery connectQuery;
    /** Null if any server will do. */
    private volatile @Nullable ServerAssignment assignment;

    private @Nullable LoginExchange exchange;
    private @Nullable ServerConnection connection;
    /** How much is left of a long message that the connect query has caused. */
    private int unwanted;

    /** What the connect query has set, once only the replica's identity is left to be asked. */
    private @Nullable Map<String, String> connectSettings;

    private @Nullable SessionFacts found;
    private boolean over;
    /** Whether a failure says something about the server, which the next attempt would only find again. */
    private boolean serversFault = true;

    private @Nullable Exception cause;

    BackendOpener(ServerPool server, Slot<PooledConnection> slot) {
        this.server = server;
        this.slot = slot;
        tenants = server.tenant.tenants;
        login = (ServerLogin) slot.key();
        target = login.target();
        secret = tenants.dialer.keyring.forServer(login);
        loop = tenants.loops.get(slot.affinity());
        connectQuery = target.connectQuery() == null || login.parameters().containsKey(ServerLogin.REPLICATION)
                ? null
                : new ConnectQuery(server.tenant, target.connectQuery(), target.role());
    }

    /** From any thread. */
    void start() {
        ConnectHistory.Failure recent = server.connectHistory.recentFailure(login);
        Replica replica = server.replica();
        if (recent != null) {
            serversFault = false;
            loop.execute(() -> end(recent.kind(), recent.cause()));
        } else if (replica != null) {
            loop.execute(() -> logIn(List.of(), replica.server));
        } else if (target.servers().wanted() == TargetSessionAttrs.ANY) {
            List<Host> hosts = server.connectHistory.nextHosts(target.servers());
            loop.execute(() -> logIn(hosts, null));
        } else {
            ServerAssignment assigned = server.connectHistory.assign(slot, target, secret);
            assignment = assigned;
            assigned.whenSettled(
                    chosen -> loop.execute(() -> logIn(List.of(), chosen)),
                    none -> loop.execute(() -> end(
                            none.kind(),
                            none.getCause() instanceof LoginExchange.Rejection rejection ? rejection : none)));
        }
    }

    private void logIn(List<Host> hosts, @Nullable Server chosen) {
        if (over) {
            return;
        }
        Map<String, String> parameters = new LinkedHashMap<>(login.parameters());
        if (tenants.fleet != null) {
            Fleet.KEEPALIVES.forEach(parameters::putIfAbsent);
        }
        boolean secretIsClients = login.user().secret() == null
                || tenants.config.get().directory().user(login.user().name()) == null;
        String remedy = secretIsClients
                ? ". Connect again, with the new password"
                : ". Configure the new verifier from pg_authid, or the plain password, and reload";
        exchange = new LoginExchange(tenants.dialer, loop, target, hosts, chosen, secret, parameters, remedy, this);
        exchange.start();
    }

    void giveUp(CloseReason reason) {
        serversFault &= reason == CloseReason.CONNECT_TIMEOUT;
        if (exchange == null) {
            loginFailed(new IOException("no answer from " + target.servers()));
        } else {
            cause = cause != null ? cause : exchange.silence();
            exchange.giveUp();
        }
    }

    @Override
    public void stalled(Host host, boolean passedOver) {
        recheck(host);
        if (passedOver) {
            server.connectHistory.shun(host);
        }
    }

    private void recheck(Host host) {
        tenants.dialer.resolver.recheck(host.name());
        if (assignment != null) {
            assignment.recheck();
        }
    }

    @Override
    public void loggedIn(ServerConnection opened) {
        connection = opened;
        opened.link().setReader(this);
        ready(opened, BackendMessages.IDLE);
    }

    @Override
    public void read(ByteBuf in) {
        while ((connectQuery != null || connectSettings != null) && !over && cause == null) {
            int dropped = Math.min(unwanted, in.readableBytes());
            unwanted -= dropped;
            int size = Frame.nextSize(in.skipBytes(dropped));
            if (size > Frame.MAX_SHORT && connectQuery != null && connectQuery.isRunning()) {
                unwanted = size;
                continue;
            }
            Frame frame = Frame.readShort(in);
            if (frame == null) {
                return;
            }
            if (connectSettings != null) {
                identified(requireNonNull(connection), connectSettings, frame);
            } else {
                answered(requireNonNull(connectQuery), requireNonNull(connection), frame);
            }
        }
    }

    private void identified(ServerConnection opened, Map<String, String> settings, Frame frame) {
        if (frame.type() == BackendMessages.DATA_ROW) {
            found = SessionFacts.of(BackendMessages.readDataRow(frame.body()).stream()
                    .map(value -> Frames.fromRaw(String.valueOf(value)))
                    .toList());
        } else if (frame.type() == BackendMessages.ERROR_RESPONSE) {
            hangUp(opened, new LoginExchange.Rejection(ErrorResponse.read(frame.body())));
        } else if (frame.type() == BackendMessages.READY_FOR_QUERY) {
            requireNonNull(tenants.dialer.locators.replicasOf(target.servers()))
                    .confirm(
                            requireNonNull(server.replica()),
                            requireNonNull(found),
                            () -> tenants.dialer.monitorLogin(login),
                            same -> loop.execute(() -> confirmed(opened, settings, same)));
        }
    }

    private void confirmed(ServerConnection opened, Map<String, String> settings, boolean same) {
        if (over || cause != null) {
            return;
        }
        if (same) {
            handOver(opened, settings);
        } else {
            hangUp(
                    opened,
                    new IOException(opened.endpoint()
                            + " is not the standby whose position is watched, or has other settings than the primary"));
        }
    }

    private void hangUp(ServerConnection opened, Exception why) {
        cause = why;
        Frames.write(opened.link().out(), FrontendMessages.TERMINATE);
        opened.link().shutdownOutput();
    }

    private void answered(ConnectQuery query, ServerConnection opened, Frame frame) {
        if (frame.type() == BackendMessages.PARAMETER_STATUS) {
            opened.report(frame.body());
        } else if (frame.type() == BackendMessages.READY_FOR_QUERY) {
            ready(opened, frame.body().readByte());
        } else if (frame.type() == BackendMessages.DATA_ROW && !query.isRunning()) {
            query.row(frame.body());
        } else if (frame.type() == BackendMessages.ERROR_RESPONSE) {
            ErrorResponse error = ErrorResponse.read(frame.body());
            if (error.isFatal() || !query.tolerates(error)) {
                cause = new LoginExchange.Rejection(error);
                opened.link().shutdownOutput();
            }
        }
    }

    private void ready(ServerConnection opened, byte status) {
        if (assignment != null && !assignment.arrived(opened.reported()::get)) {
            hangUp(
                    opened,
                    new IOException(opened.endpoint() + " does not suit target_session_attrs="
                            + target.servers().wanted()));
            return;
        }
        Map<String, String> settings = connectQuery == null ? Map.of() : connectQuery.ready(status, opened.link()::out);
        if (settings != null && server.isReplica()) {
            connectSettings = settings;
            FrontendMessages.query(opened.link().out(), SessionFacts.SQL);
        } else if (settings != null) {
            handOver(opened, settings);
        }
    }

    private void handOver(ServerConnection opened, Map<String, String> settings) {
        over = true;
        server.connectHistory.tried(target.servers(), requireNonNull(exchange).host(), true);
        PooledConnection backend = tenants.sessions.newBackend(slot, opened, settings);
        opened.link().setReader(backend);
        server.opened(backend);
    }

    @Override
    public void failed(Throwable problem) {
        cause = new IOException(Causes.describe(problem), problem);
        requireNonNull(exchange).giveUp();
    }

    @Override
    public void closed() {
        loginFailed(cause != null ? cause : new IOException("the server hung up during login"));
    }

    @Override
    public void loginFailed(Exception problem) {
        end(LoginExchange.kindOf(problem), problem);
    }

    private void end(OpenFailure kind, Exception problem) {
        if (over) {
            return;
        }
        over = true;
        if (serversFault && !LoginExchange.lacksSecret(problem)) {
            learnFrom(kind, problem);
        }
        server.failedToOpen(slot, kind, problem);
    }

    private void learnFrom(OpenFailure kind, Exception problem) {
        if (exchange != null) {
            server.connectHistory.tried(target.servers(), exchange.host(), false);
            if (kind == OpenFailure.UNREACHABLE) {
                recheck(exchange.host());
            }
        }
        if (kind == OpenFailure.REJECTED || LoginExchange.isTlsMismatch(problem)) {
            server.connectHistory.rejected(login, secret.known(), kind, problem);
        }
    }
}
