package dev.headroom.proxy.transparency;

import static java.util.stream.Collectors.joining;

import dev.headroom.core.admission.PoolStats;
import dev.headroom.proxy.Proxy;
import dev.headroom.proxy.rig.Postgres;
import dev.headroom.proxy.rig.Proxies;
import dev.headroom.proxy.rig.WireClient;
import dev.headroom.proxy.transparency.Variant.Trait;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;

/** A proxy, and all that a variant puts around it. */
final class Detour implements AutoCloseable {
    final Variant variant;

    private final Proxy proxy;
    private final Crowd crowd;
    private final boolean steers;
    private final List<Splitter> splitters = new ArrayList<>();
    private final int port;

    Detour(Variant variant, String database, Case first) {
        List<String> ownSettings = Item.words(first.directive("proxy").orElse(""));
        Map<String, String> login = Map.of("user", first.user().orElse("postgres"));
        this.variant = variant;
        int server = split(Trait.SPLITS_SERVER_BYTES, Postgres.port());
        List<String> settings = new ArrayList<>(List.of(
                "database.url=postgres://postgres@127.0.0.1:" + server + "/" + database,
                "database.acquire_timeout=20s"));
        settings.addAll(variant.settings());
        settings.addAll(ownSettings);
        proxy = Proxies.start(variant.tuning(), database, settings.toArray(String[]::new));
        port = split(Trait.SPLITS_CLIENT_BYTES, Proxies.port(proxy));
        crowd = new Crowd(() -> WireClient.connect(Proxies.port(proxy), database, login), () -> count(PoolStats::idle));
        steers = !variant.has(Trait.HURRIES) && ownSettings.isEmpty();
    }

    private int split(Trait trait, int target) {
        if (!variant.has(trait)) {
            return target;
        }
        Splitter splitter = new Splitter(target, trait == Trait.SPLITS_CLIENT_BYTES);
        splitters.add(splitter);
        return splitter.port();
    }

    int port() {
        return port;
    }

    int protocol() {
        return WireClient.PROTOCOL_3_0 + (variant.has(Trait.PROTOCOL_3_2) ? 2 : 0);
    }

    void beforeStep() {
        if (steers && variant.has(Trait.SWAPS)) {
            crowd.swap();
        } else if (steers) {
            crowd.leaveOne();
        }
    }

    /** As a case writes them. */
    String pins() {
        String pins = proxy.pins().entrySet().stream()
                .flatMap(pin -> Collections.nCopies(pin.getValue(), pin.getKey().name()).stream())
                .sorted()
                .collect(joining(" "));
        return pins.isEmpty() ? "none" : pins;
    }

    /** With its clients gone, a case must leave nothing held. */
    void afterCase() {
        crowd.leaveAll();
        Stage.await("backends in use", 0, () -> count(pool -> pool.leased() + pool.closing()));
        Stage.await("pins", "none", this::pins);
    }

    /** Steps that overlap make the pool grow, and a crowd could end up holding all of it. */
    boolean isWornOut() {
        return steers && count(PoolStats::connections) > 10;
    }

    private int count(ToIntFunction<PoolStats> what) {
        return proxy.pools().values().stream().mapToInt(what).sum();
    }

    @Override
    public void close() {
        crowd.close();
        proxy.close();
        splitters.forEach(Splitter::close);
    }
}
