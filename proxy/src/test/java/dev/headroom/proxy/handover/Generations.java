package dev.headroom.proxy.handover;

import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.proxy.Proxy;
import dev.headroom.proxy.admin.Lifecycle;
import dev.headroom.proxy.config.RouteFinder;
import dev.headroom.proxy.io.LocalSockets;
import dev.headroom.proxy.rig.Proxies;
import dev.headroom.proxy.session.Shutdown;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** Proxies in this JVM that replace one another, on the same sockets. */
final class Generations implements AutoCloseable {
    private static final AtomicInteger NAMES = new AtomicInteger();

    private final String database;
    private final List<Proxy> proxies = new ArrayList<>();
    private final List<String> settings =
            new ArrayList<>(List.of("database.acquire_timeout=20s", "proxy.shutdown_timeout=20s"));
    private String name;
    private String prepared;

    Generations(String database) {
        this.database = database;
    }

    static String newName() {
        return LocalSockets.nameOf(ProcessHandle.current().pid()) + "-" + NAMES.incrementAndGet();
    }

    /** Has the sockets of the last, if there is one, and has yet to take over. The settings go over the earlier ones. */
    Proxy prepare(String... overrides) throws IOException {
        settings.addAll(List.of(overrides));
        String predecessor = name;
        String own = newName();
        Lifecycle lifecycle = new Lifecycle() {
            @Override
            public String handOverName() {
                return own;
            }

            @Override
            public String predecessorName() {
                return predecessor;
            }

            @Override
            public void cannotTakeOver(String reason) throws IOException {
                throw new IOException(reason);
            }
        };
        Proxy proxy =
                Proxy.start(Proxies.config(database, settings.toArray(String[]::new)), lifecycle, RouteFinder.NONE);
        proxies.add(proxy);
        prepared = own;
        return proxy;
    }

    Proxy next(String... overrides) throws IOException {
        return takeOver(prepare(overrides));
    }

    Proxy takeOver(Proxy proxy) {
        assertThat(proxy.takeOver()).isEqualTo(name != null);
        name = prepared;
        return proxy;
    }

    /** That of the latest to take over. */
    String name() {
        return name;
    }

    int port() {
        return Proxies.port(proxies.get(0));
    }

    static void awaitEnd(Proxy proxy) {
        assertThat(proxy.ended()).succeedsWithin(Duration.ofSeconds(30));
    }

    @Override
    public void close() {
        proxies.forEach(proxy -> proxy.shutdown(Shutdown.IMMEDIATE));
        proxies.forEach(Proxy::close);
    }
}
