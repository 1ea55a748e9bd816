package dev.headroom.proxy.config;

import static dev.headroom.core.settings.ValueTypes.bytes;
import static dev.headroom.core.settings.ValueTypes.duration;
import static dev.headroom.core.settings.ValueTypes.integer;
import static dev.headroom.core.settings.ValueTypes.oneOf;
import static dev.headroom.core.settings.ValueTypes.seconds;
import static dev.headroom.core.settings.ValueTypes.secret;
import static dev.headroom.core.settings.ValueTypes.text;
import static java.time.Duration.ZERO;

import dev.headroom.core.admission.Lane;
import dev.headroom.core.settings.PoolSettings;
import dev.headroom.core.settings.Schema;
import dev.headroom.core.settings.Setting;
import dev.headroom.core.settings.ValueType;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;

/** The settings that only the proxy has. */
final class ProxySettings {
    private static final String NEEDS_RESTART = " A change needs a restart.";
    private static final ValueType<Integer> CACHE_SIZE = integer(1, 1_000_000);

    static final Setting<List<InetSocketAddress>> LISTEN = Setting.of(
            "proxy.listen",
            ListenAddresses.TYPE,
            "127.0.0.1:6432",
            "Where clients connect. The host `*` is every interface, a port alone is on 127.0.0.1, and port 0 takes"
                    + " any free port. A pgbouncer.ini sets this with `listen_addr` and `listen_port`."
                    + NEEDS_RESTART);

    static final Setting<Integer> BACKLOG = Setting.of(
                    "proxy.backlog",
                    integer(1, 1_000_000),
                    "4096",
                    "How many new connections the kernel holds until the proxy accepts them. The kernel has a cap of"
                            + " its own (`somaxconn`)." + NEEDS_RESTART)
            .inIni("listen_backlog", "128");

    static final Setting<PoolMode> POOL_MODE = Setting.of(
                    "proxy.pool_mode",
                    oneOf(PoolMode.class, '_'),
                    "transaction",
                    "How long a client keeps a backend: until it disconnects, until its transaction ends, or for one"
                            + " statement.")
            .inIni("pool_mode", "session");

    static final Setting<Integer> THREADS = Setting.of(
            "proxy.threads",
            integer(1, 1024).or("auto", Runtime.getRuntime().availableProcessors(), "one on each core"),
            "auto",
            "The number of event loops." + NEEDS_RESTART);

    static final Setting<Transport> TRANSPORT = Setting.of(
            "proxy.transport",
            oneOf(Transport.class, '_'),
            "auto",
            "The kernel interface for network I/O. `auto` takes epoll or kqueue where there is one, and otherwise nio."
                    + NEEDS_RESTART);

    static final Setting<AuthType> AUTH_TYPE = Setting.of(
                    "proxy.auth_type",
                    oneOf(AuthType.class, '-'),
                    "scram-sha-256",
                    "How clients prove who they are. `md5` uses SCRAM for a user whose secret is a SCRAM verifier."
                            + " `trust` asks for no password and accepts any user name, except under a pgbouncer.ini,"
                            + " where the user must be listed.")
            .inIni("auth_type", "md5");

    static final Setting<String> AUTH_FILE = Setting.of(
                    "proxy.auth_file",
                    text("the path of a file"),
                    null,
                    "A file with one `\"user\" \"secret\"` on each line. A relative path in a TOML file starts at that"
                            + " file's directory; anywhere else, at the working directory.")
            .inIni("auth_file", null);

    static final Setting<Integer> MAX_CLIENTS = Setting.of(
                    "proxy.max_clients", integer(1, 10_000_000), "10000", "How many clients may be connected at once.")
            .inIni("max_client_conn", "100");

    static final Setting<Duration> LOGIN_TIMEOUT = Setting.of(
                    "proxy.login_timeout",
                    duration(ZERO),
                    "60s",
                    "How long a client may take to log in. 0 waits for ever.")
            .inIni("client_login_timeout", "60", seconds(ZERO));

    static final Setting<Integer> MAX_PREPARED_STATEMENTS = Setting.of(
                    "proxy.max_prepared_statements",
                    CACHE_SIZE,
                    "200",
                    "How many prepared statements each backend keeps. Clients may prepare more: one that was dropped"
                            + " is prepared again when it is needed. PgBouncer stops tracking statements at 0;"
                            + " Headroom always tracks them.")
            .inIni("max_prepared_statements", "200", CACHE_SIZE.or("0", 1, "the smallest cache"));

    static final Setting<Integer> MAX_STATEMENT_SIZE = Setting.of(
            "proxy.max_statement_size",
            bytes(1 << 10, 1 << 30),
            "64MB",
            "The longest Query or Parse message that a client may send.");

    static final Setting<String> USER_PASSWORD = Setting.of(
            "users.NAME.password",
            secret("a password, an MD5 hash or a SCRAM verifier"),
            null,
            "The secret of the role NAME. The proxy checks clients against it, and logs in to PostgreSQL with it.");

    static final Setting<Lane> USER_LANE = Setting.of(
            "users.NAME.lane",
            oneOf(Lane.class, '_'),
            null,
            "Puts all requests of the role NAME in one lane. The lane decides who waits, never what a statement"
                    + " may do.");

    static final Schema SCHEMA = PoolSettings.SCHEMA.plus(
            LISTEN,
            BACKLOG,
            POOL_MODE,
            THREADS,
            TRANSPORT,
            AUTH_TYPE,
            AUTH_FILE,
            MAX_CLIENTS,
            LOGIN_TIMEOUT,
            MAX_PREPARED_STATEMENTS,
            MAX_STATEMENT_SIZE,
            USER_PASSWORD,
            USER_LANE);

    private ProxySettings() {}
}
