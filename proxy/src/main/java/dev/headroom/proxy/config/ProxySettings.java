package dev.headroom.proxy.config;

import dev.headroom.core.settings.JdbcSettings;
import dev.headroom.core.settings.Schema;
import dev.headroom.core.settings.Setting;
import dev.headroom.core.settings.ValueTypes;
import java.util.List;
import java.util.stream.Stream;

/** All that the proxy reads. */
final class ProxySettings {
    static final Setting<Integer> THREADS = Setting.of(
                    "proxy.threads",
                    ValueTypes.integer(1, 1024)
                            .or("auto", Runtime.getRuntime().availableProcessors(), "one on each core"),
                    "auto",
                    "The number of event loops.")
            .fixed();

    static final Setting<Transport> TRANSPORT = Setting.of(
                    "proxy.transport",
                    ValueTypes.oneOf(Transport.class, '_'),
                    "auto",
                    "The kernel interface for network I/O. `auto` takes epoll or kqueue where there is one, and otherwise nio.")
            .fixed();

    static final Schema SCHEMA = new Schema(Stream.of(
                    JdbcSettings.SCHEMA.settings(),
                    List.<Setting<?>>of(THREADS, TRANSPORT),
                    NetworkSettings.KEYS.all(),
                    PoolingSettings.KEYS.all(),
                    ClientSettings.KEYS.all(),
                    AuthSettings.KEYS.all(),
                    TlsSettings.KEYS.all(),
                    ProcessSettings.KEYS.all(),
                    HttpSettings.KEYS.all(),
                    PeerSettings.KEYS.all(),
                    ThrottleSettings.KEYS.all(),
                    DatabaseSettings.KEYS.all(),
                    UserSettings.KEYS.all())
            .flatMap(List::stream)
            .toList());

    private ProxySettings() {}
}
