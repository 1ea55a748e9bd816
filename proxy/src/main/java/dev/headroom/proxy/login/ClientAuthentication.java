package dev.headroom.proxy.login;

import static java.util.Objects.requireNonNull;

import dev.headroom.proxy.config.AuthQuery;
import dev.headroom.proxy.config.AuthRule;
import dev.headroom.proxy.config.AuthType;
import dev.headroom.proxy.config.Directory;
import dev.headroom.proxy.config.LoginAttempt;
import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.config.User;
import dev.headroom.proxy.io.AuthStep;
import dev.headroom.proxy.io.Link;
import dev.headroom.proxy.io.MemoryUse.Part;
import dev.headroom.proxy.io.Workers;
import dev.headroom.proxy.session.ClientConnection;
import dev.headroom.proxy.session.ClientHandler;
import dev.headroom.proxy.tls.TlsPeer;
import dev.headroom.wire.BackendMessages;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.Frame;
import dev.headroom.wire.Frames;
import dev.headroom.wire.FrontendMessages;
import dev.headroom.wire.ProtocolException;
import dev.headroom.wire.SqlState;
import dev.headroom.wire.StartupPacket;
import dev.headroom.wire.auth.AuthException;
import dev.headroom.wire.auth.Challenge;
import dev.headroom.wire.auth.Secret;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The part of a login in which the client proves who it is. A user who does not exist goes through the same steps as one
 * who does, and is refused in the same words.
 */
final class ClientAuthentication implements ClientHandler, AuthQueries.Asker {
    /** The longest password that PgBouncer takes, with its terminator and header. */
    private static final int MAX_PASSWORD_MESSAGE = 65_535 + 1 + Frames.HEADER;

    /** An exchange keeps a message, what it has read from it, and its answer. */
    private static final int COPIES_OF_A_MESSAGE = 3;

    private final ClientConnection connection;
    private final Logins logins;
    private final Link link;
    private final StartupPacket packet;
    private final @Nullable TlsPeer tls;
    private final Runnable ended;
    private final ProxyConfig config;
    private final AuthRule rule;
    private @Nullable User user;
    private Secret secret = Secret.NONE;
    private Secret previous = Secret.NONE;
    private @Nullable Challenge challenge;
    private boolean usesScram;
    private boolean awaitsPassword;
    private long keptBytes;
    private Runnable withdrawWork = () -> {};

    /** Workers skip what they have queued for a client that has gone. */
    private volatile boolean over;

    /** Runs {@code ended} once the whole login has succeeded or failed. */
    ClientAuthentication(
            Logins logins, ClientConnection connection, StartupPacket packet, @Nullable TlsPeer tls, Runnable ended) {
        this.connection = connection;
        this.packet = packet;
        this.tls = tls;
        this.ended = ended;
        this.logins = logins;
        link = connection.link;
        config = connection.config();
        rule = config.auth()
                .ruleFor(new LoginAttempt(
                        link.addresses.remoteAddress() instanceof InetSocketAddress inet ? inet.getAddress() : null,
                        tls != null,
                        connection.console ? Directory.CONSOLE : packet.database(),
                        packet.user(),
                        !connection.console && packet.replication() == StartupPacket.Replication.PHYSICAL));
    }

    void start() {
        connection.handOver(this);
        int uid = connection.console && packet.user().equals(Directory.CONSOLE) ? link.addresses.peerUid() : -1;
        if (uid == -1) {
            guarded(this::findUser);
            return;
        }
        askSystem(() -> SystemUsers.isOwn(uid), own -> {
            if (own) {
                admit(true);
            } else {
                findUser();
            }
        });
    }

    private void findUser() {
        Directory directory = config.directory();
        user = directory.user(packet.user());
        AuthType method = rule.method();
        if (method == AuthType.ANY || method == AuthType.LDAP) {
            user = user != null ? user : directory.unlisted(packet.user(), null);
        } else if (method != AuthType.REJECT && (user == null || user.secret() == null)) {
            AuthQuery query = directory.authQuery(packet.database());
            if (query != null && !isForNoDatabase(query) && !(user != null && needsNoLookUp(query, method))) {
                logins.authQueries.ask(query, packet.user(), this);
                return;
            }
        }
        secret = logins.keyring.parse(packet.user(), user == null ? null : user.secret());
        previous = logins.keyring.parse(packet.user(), user == null ? null : user.previousSecret());
        prove();
    }

    /** Only a client that has proved who it is may learn that a database does not exist. */
    private boolean isForNoDatabase(AuthQuery query) {
        return query.route() == null
                && !connection.console
                && config.directory().database(packet.database()) == null;
    }

    /** Under trust, neither the console nor the user who runs the query has any use for a secret that it might find. */
    private boolean needsNoLookUp(AuthQuery query, AuthType method) {
        return method == AuthType.TRUST
                && (connection.console
                        || (query.route() != null && query.route().serverUser().equals(user)));
    }

    @Override
    public boolean isWaiting() {
        return !over;
    }

    @Override
    public void found(@Nullable String name, @Nullable String stored) {
        if (name != null) {
            // PostgreSQL knows only the start of a long name, and the configuration has all of it.
            boolean same = name.equals(StartupPacket.significantPart(packet.user()));
            user = config.directory().unlisted(same ? packet.user() : name, null);
            secret = logins.keyring.parse(name, stored);
        }
        guarded(this::prove);
    }

    private void prove() {
        String name = packet.user();
        int iterations = config.auth().scramIterations();
        List<Secret> secrets = previous.equals(Secret.NONE) ? List.of(secret) : List.of(secret, previous);
        switch (rule.method()) {
            case SCRAM_SHA_256, MD5 -> {
                usesScram = !asksForMd5();
                ask(
                        usesScram
                                ? Challenge.scram(name, secrets, tls == null ? null : tls.endPoint(), iterations)
                                : Challenge.md5(name, secrets));
            }
            case PLAIN -> ask(Challenge.cleartext(name, password -> matchesAny(secrets, password)));
            case LDAP -> ask(Challenge.cleartext(name, this::directoryAccepts));
            case TRUST, ANY -> decide(true, "\"trust\"");
            case CERT -> decide(admits(tls == null ? null : tls.commonName()), "certificate");
            case PEER -> {
                int uid = link.addresses.peerUid();
                askSystem(() -> uid != -1 && admits(SystemUsers.name(uid)), admitted -> decide(admitted, "peer"));
            }
            case REJECT, HBA ->
                close(ErrorResponse.fatal(
                        SqlState.INVALID_AUTHORIZATION, "login rejected: no line of auth_hba_file allows it"));
        }
    }

    private boolean asksForMd5() {
        logins.hasSeenVerifier |= secret.isVerifier();
        return rule.method() == AuthType.MD5
                && !(secret.equals(Secret.NONE)
                        ? logins.hasSeenVerifier
                        : secret.isVerifier() || previous.isVerifier());
    }

    /** Tells an operator whether anybody still needs the previous password. */
    private void count(@Nullable Secret proved) {
        if (previous.equals(proved)) {
            logins.keyring.previousLogins.increment();
        }
    }

    private boolean matchesAny(List<Secret> secrets, String password) {
        Optional<Secret> proved = secrets.stream()
                .filter(known ->
                        known.matches(packet.user(), password, config.auth().scramIterations()))
                .findFirst();
        proved.ifPresent(this::count);
        return proved.isPresent();
    }

    /** The password then opens the user's backends too, unless the configuration has another. */
    private boolean directoryAccepts(String password) {
        secret = Secret.ofPassword(packet.user(), password);
        return new Ldap(requireNonNull(rule.ldap())).accepts(packet.user(), password);
    }

    private boolean admits(@Nullable String systemName) {
        return systemName != null && rule.admits(systemName, packet.user());
    }

    private void askSystem(BooleanSupplier question, Consumer<Boolean> then) {
        withdrawable(logins.workers.system()).execute(() -> {
            boolean answer = !over && question.getAsBoolean();
            link.execute(() -> guarded(() -> then.accept(answer)));
        });
    }

    /** Workers that are stuck would otherwise keep all the clients that have come and gone since. */
    private Executor withdrawable(ThreadPoolExecutor workers) {
        return work -> {
            withdrawWork = () -> workers.remove(work);
            workers.execute(work);
        };
    }

    private void decide(boolean proved, String method) {
        if (proved && user != null) {
            admit(false);
        } else {
            close(failure(SqlState.INVALID_AUTHORIZATION, method));
        }
    }

    private ErrorResponse failure(String code, String method) {
        return ErrorResponse.fatal(code, "%s authentication failed for user \"%s\"".formatted(method, packet.user()));
    }

    private ErrorResponse wrongPassword() {
        ErrorResponse error = failure(SqlState.INVALID_PASSWORD, rule.method() == AuthType.LDAP ? "LDAP" : "password");
        return usesScram ? error.detail("SASL authentication failed") : error;
    }

    private void ask(Challenge exchange) {
        challenge = exchange;
        Frames.write(link.out(), BackendMessages.AUTHENTICATION, exchange.opening());
        awaitsPassword = true;
        link.resume();
    }

    @Override
    public void read(ByteBuf in) {
        if (!awaitsPassword || over || !in.isReadable()) {
            return;
        }
        int limit = in.getByte(in.readerIndex()) == FrontendMessages.PASSWORD ? MAX_PASSWORD_MESSAGE : 0;
        Frame frame = Frame.read(
                in,
                limit,
                size -> new ProtocolException(
                        "expected a password response of at most " + MAX_PASSWORD_MESSAGE + " bytes"));
        if (frame != null) {
            byte[] response = ByteBufUtil.getBytes(frame.body());
            keptBytes += (long) COPIES_OF_A_MESSAGE * (Frames.HEADER + response.length);
            link.memoryUse().set(Part.REQUEST, keptBytes);
            Challenge exchange = requireNonNull(challenge);
            Workers workers = logins.workers;
            awaitsPassword = false;
            AuthStep.run(
                    link.loop(),
                    !exchange.isSlow()
                            ? null
                            : withdrawable(rule.method() == AuthType.LDAP ? workers.directory() : workers.clients()),
                    () -> over ? null : exchange.respond(response),
                    (next, problem) -> guarded(() -> checked(next, problem)));
        }
    }

    private void checked(byte @Nullable [] next, @Nullable AuthException problem) {
        if (problem != null) {
            close(
                    problem.isProtocolViolation()
                            ? ErrorResponse.fatal(SqlState.PROTOCOL_VIOLATION, String.valueOf(problem.getMessage()))
                            : wrongPassword());
            return;
        }
        if (next != null) {
            Frames.write(link.out(), BackendMessages.AUTHENTICATION, next);
        }
        if (requireNonNull(challenge).isAuthenticated()) {
            count(challenge.proved());
            admit(false);
        } else {
            awaitsPassword = true;
            link.resume();
        }
    }

    /** @param ownUser the system user who runs the proxy has come to its console */
    private void admit(boolean ownUser) {
        Frames.write(link.out(), BackendMessages.AUTHENTICATION, new byte[Integer.BYTES]);
        if (connection.console) {
            ended.run();
            logins.console().open(connection, ownUser);
        } else {
            new RouteLookup(logins, connection, packet, ended)
                    .start(config, requireNonNull(user), secret, rule.method() == AuthType.ANY);
        }
        over = true;
    }

    /** For steps that do not run within a read, where the link would report what they throw. */
    private void guarded(Runnable step) {
        try {
            if (!over) {
                step.run();
            }
        } catch (RuntimeException e) {
            failed(e);
        }
    }

    @Override
    public void close(@Nullable ErrorResponse reason) {
        if (!over) {
            over = true;
            withdrawWork.run();
            if (reason != null && SqlState.isInvalidAuthorization(reason.code())) {
                logins.failures.increment();
            }
            ended.run();
            connection.dismiss(reason);
        }
    }
}
