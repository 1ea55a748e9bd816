package dev.headroom.proxy.config;

import static dev.headroom.proxy.config.SettingGroup.COUNT;
import static dev.headroom.proxy.config.SettingGroup.flag;
import static dev.headroom.proxy.config.SettingGroup.key;

import dev.headroom.core.failover.NetworkTimeouts;
import dev.headroom.core.settings.InvalidValue;
import dev.headroom.core.settings.Problems;
import dev.headroom.core.settings.Setting;
import dev.headroom.core.settings.Settings;
import dev.headroom.core.settings.Settings.Value;
import dev.headroom.core.settings.ValueType;
import dev.headroom.core.settings.ValueType.Form;
import dev.headroom.core.settings.ValueTypes;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Sockets and name look-ups. */
final class NetworkSettings {
    static final SettingGroup KEYS = new SettingGroup();
    static final int DEFAULT_PORT = 6432;

    private static final String SYSTEM_DEFAULT = " 0 leaves the system's default.";
    private static final String SILENCE = SYSTEM_DEFAULT
            + " While `tcp_user_timeout` and all three keys of the probes are 0, a silent server is given up after "
            + NetworkTimeouts.LIMIT.toSeconds() + " seconds.";

    private static final ValueType<Integer> PERMISSIONS = new ValueType<>(
            Form.PLAIN,
            "permission bits in octal with a leading zero, such as \"0770\"",
            NetworkSettings::permissions,
            bits -> "0" + Integer.toOctalString(bits));

    static final Setting<List<InetSocketAddress>> LISTEN = KEYS.add(Setting.of(
                    "proxy.listen",
                    ListenAddresses.TYPE,
                    "127.0.0.1:" + DEFAULT_PORT,
                    "Where clients connect. The host `*` is every interface, a port alone is on 127.0.0.1, and port 0 takes"
                            + " any free port. An empty list leaves only the Unix socket. A pgbouncer.ini sets this with"
                            + " `listen_addr` and `listen_port`.")
            .fixed());
    static final Setting<Integer> BACKLOG = KEYS.add(Setting.of(
                    "proxy.backlog",
                    ValueTypes.integer(1, 1_000_000),
                    "4096",
                    "How many new connections the kernel holds until the proxy accepts them. The kernel has a cap of"
                            + " its own (`somaxconn`).")
            .inIni("listen_backlog", "128")
            .fixed());
    static final Setting<String> SOCKET_DIR = KEYS.add(key(
                    "unix_socket_dir",
                    ValueTypes.textOrEmpty("a directory, or nothing"),
                    "",
                    "The directory of the proxy's Unix socket, and of the server's for a database with no host. With a"
                            + " leading `@` it is in the abstract namespace.")
            .inIni("unix_socket_dir", "/tmp")
            .fixed());
    static final Setting<Integer> SOCKET_PORT = KEYS.add(Setting.of(
                    "proxy.unix_socket_port",
                    ListenAddresses.PORT,
                    null,
                    "The port in the Unix socket's name. If unset, the first one in `proxy.listen`, or else 6432.")
            .fixed());
    private static final Setting<Integer> SOCKET_MODE =
            KEYS.add(key("unix_socket_mode", PERMISSIONS, "0777", "Who may open the Unix socket.")
                    .fixed());
    private static final Setting<String> SOCKET_GROUP =
            KEYS.add(key("unix_socket_group", SettingGroup.NAME, null, "The group that owns the Unix socket.")
                    .fixed());
    private static final Setting<Boolean> REUSE_PORT =
            KEYS.add(flag("so_reuseport", false, false, "Lets several processes listen on one port.")
                    .fixed());
    static final Setting<Duration> HANDOVER_TIMEOUT = KEYS.time(
            "handover_timeout",
            3600,
            "How long the process that this one replaces goes on for its TLS clients and pinned clients. Then"
                    + " they are closed between transactions. 0 waits for ever.");

    private static final Setting<Boolean> DEFER_ACCEPT = KEYS.add(
            flag("tcp_defer_accept", false, true, "On Linux, accepts a connection only once it has sent something.")
                    .fixed());
    private static final Setting<Integer> BUFFER = KEYS.add(
            "tcp_socket_buffer",
            COUNT,
            "0",
            "The bytes in each of a socket's two buffers. On loopback, the one for sending has at least 128 kB."
                    + SYSTEM_DEFAULT);
    private static final Setting<Boolean> KEEPALIVE = KEYS.flag("tcp_keepalive", true, "Probes silent connections.");
    private static final Setting<Integer> KEEP_COUNT = KEYS.add(
            "tcp_keepcnt",
            ValueTypes.integer(0, 127),
            "0",
            "How many unanswered probes end a connection." + SYSTEM_DEFAULT);
    private static final Setting<Duration> KEEP_IDLE =
            wholeSeconds("tcp_keepidle", "The silence before the first probe." + SILENCE);
    private static final Setting<Duration> KEEP_INTERVAL =
            wholeSeconds("tcp_keepintvl", "The time between probes." + SYSTEM_DEFAULT);
    private static final Setting<Duration> USER_TIMEOUT = KEYS.add(key(
                    "tcp_user_timeout",
                    SettingGroup.TIME,
                    "0",
                    "On Linux, how long sent data may go unacknowledged or unread." + SILENCE)
            .inIni("tcp_user_timeout", "0", ValueTypes.milliseconds()));
    private static final Setting<Duration> DNS_TTL =
            KEYS.time("dns_max_ttl", 15, "How long a host's addresses are remembered, unless connects to them fail.");
    private static final Setting<Duration> DNS_FAILURE_TTL =
            KEYS.time("dns_nxdomain_ttl", 15, "How long a failed look-up is remembered.");
    private static final Setting<String> RESOLV_CONF = KEYS.add(
            key("resolv_conf", SettingGroup.FILE, null, "Names the DNS servers to ask, in place of the system's.")
                    .fixed());

    private NetworkSettings() {}

    /** The kernel counts these in seconds, up to about nine hours. */
    private static Setting<Duration> wholeSeconds(String name, String help) {
        UnaryOperator<ValueType<Duration>> whole = type -> new ValueType<>(
                type.form(),
                "whole seconds up to 32767",
                text -> {
                    Duration time = type.parse(text);
                    if (time.toMillisPart() != 0 || time.toSeconds() > Short.MAX_VALUE) {
                        throw new InvalidValue();
                    }
                    return time;
                },
                type.writer());
        return KEYS.add(key(name, whole.apply(SettingGroup.TIME), "0", help)
                .inIni(name, "0", whole.apply(SettingGroup.SECONDS)));
    }

    /** Without the zero PgBouncer reads a decimal number, so 777 is refused and not guessed at. */
    private static int permissions(String text) {
        int bits = text.matches("0[0-7]{0,4}|[1-9]\\d{0,2}") ? Integer.decode(text) : -1;
        if (bits < 0 || bits > 0777) {
            throw new InvalidValue();
        }
        return bits;
    }

    static void validate(Settings settings, Problems problems) {
        if (settings.get(SOCKET_DIR).startsWith("@")) {
            List.of(SOCKET_MODE, SOCKET_GROUP)
                    .forEach(setting -> problems.noEffect(
                            settings, setting, " on an abstract socket, which every local user can open"));
        }
        if (settings.get(SOCKET_DIR).isEmpty()) {
            List.of(SOCKET_MODE, SOCKET_GROUP)
                    .forEach(setting -> problems.noEffect(settings, setting, " without unix_socket_dir"));
        }
        if (settings.get(ProxySettings.TRANSPORT) == Transport.NIO) {
            problems.noEffect(settings, DEFER_ACCEPT, " with proxy.transport = nio");
        }
        if (settings.get(LISTEN).isEmpty() && settings.get(SOCKET_DIR).isEmpty()) {
            Value<?> listen = settings.written(LISTEN).orElseThrow();
            problems.add(
                    listen.origin(),
                    "there is nowhere to listen. Set an address (" + listen.spelling() + ") or unix_socket_dir.");
        }
    }

    static SocketOptions sockets(Settings settings) {
        return new SocketOptions(
                settings.get(REUSE_PORT),
                settings.get(DEFER_ACCEPT),
                settings.get(BUFFER),
                settings.get(KEEPALIVE),
                settings.get(KEEP_COUNT),
                settings.get(KEEP_IDLE),
                settings.get(KEEP_INTERVAL),
                settings.get(USER_TIMEOUT));
    }

    static int socketPort(Settings settings) {
        List<InetSocketAddress> listen = settings.get(LISTEN);
        return settings.find(SOCKET_PORT)
                .orElse(listen.isEmpty() ? DEFAULT_PORT : listen.get(0).getPort());
    }

    static @Nullable UnixSocket unixSocket(Settings settings) {
        Value<String> written = settings.written(SOCKET_DIR).orElseThrow();
        String directory = written.value();
        if (directory.isEmpty()) {
            return null;
        }
        return new UnixSocket(
                directory.startsWith("@")
                        ? directory
                        : written.origin().resolve(directory).toString(),
                socketPort(settings),
                settings.get(SOCKET_MODE),
                settings.find(SOCKET_GROUP).orElse(null));
    }

    static DnsOptions dns(Settings settings) {
        return new DnsOptions(
                settings.get(DNS_TTL), settings.get(DNS_FAILURE_TTL), FilePaths.of(settings, RESOLV_CONF));
    }
}
