package dev.headroom.doctor;

import dev.headroom.core.replicas.ServerReads;
import dev.headroom.doctor.sample.ConnectError;
import dev.headroom.doctor.sample.DatabaseTraffic;
import dev.headroom.doctor.sample.HeldBackend;
import dev.headroom.doctor.sample.PoolId;
import dev.headroom.doctor.sample.PoolSample;
import dev.headroom.doctor.sample.PoolSample.Obstacle;
import dev.headroom.doctor.sample.PoolSample.SizeSource;
import dev.headroom.doctor.sample.PoolerSample;
import dev.headroom.doctor.sample.PoolerSample.Cap;
import dev.headroom.doctor.sample.PoolerSample.Clients;
import dev.headroom.doctor.sample.PoolerSample.Dialect;
import dev.headroom.doctor.sample.PoolerSample.Share;
import dev.headroom.doctor.sample.Sample;
import dev.headroom.doctor.sample.ServerSample;
import dev.headroom.doctor.sample.ServerSample.Session;
import dev.headroom.doctor.sample.ServerSample.State;
import dev.headroom.doctor.sample.Work;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** A made-up system of full pools, sampled once a second. Each completes 100 transactions of 20 ms in that time. */
final class SampledSystem {
    Dialect dialect = Dialect.HEADROOM_TOML;
    SizeSource source = SizeSource.NAMED_TENANTS;
    List<String> databases = List.of("shop");
    List<Cap> caps = List.of();
    String application = "web";
    int size = 10;
    int unused;
    int waiting = 10;
    double waitMillis = 100;
    long refused;
    HeldBackend.State holding = HeldBackend.State.RUNNING;
    Duration stateAge = Duration.ofMillis(10);

    String file;
    boolean hasFile = true;
    boolean completes = true;
    boolean poolerSeen = true;
    Obstacle obstacle = Obstacle.NONE;
    Share share;
    String fleetError;
    List<ServerReads> servers = List.of();
    int maxClients;
    long clientsRefused;
    List<ConnectError> connectErrors = List.of();

    /** Reads fill their share of the pool under a reserve of a quarter, and only they wait. */
    boolean reads;

    /** This many holders have had their backends since before the first sample. */
    int longHolds;

    /** What each holder does, from its number, and what waits. */
    IntFunction<Work> work = pid -> null;

    List<Work> waiters = List.of();
    String heldBack;

    /** The notices on the server, from the number of the sample. */
    IntFunction<List<String>> notices = second -> List.of();

    boolean serverSeen = true;
    int maxConnections = 100;
    int cpus = 8;
    int firstPid;
    int running = 1;
    State others = State.RESTING;

    private int second;
    private long done;
    private long waitedMicros;

    void play(int seconds, Consumer<Sample> receiver) {
        IntStream.range(0, seconds).forEach(i -> receiver.accept(next()));
    }

    void restartPooler() {
        waitedMicros = 0;
        done = 0;
    }

    private Sample next() {
        second++;
        waitedMicros += (long) (100_000 * waitMillis);
        done += completes ? 100 : 0;
        Map<String, DatabaseTraffic> traffic = new HashMap<>();
        databases.forEach(
                name -> traffic.put(name, new DatabaseTraffic(done, done, 20_000 * done, 20_000 * done, waitedMicros)));
        PoolerSample pooler = new PoolerSample(
                dialect,
                !hasFile
                        ? null
                        : file != null ? file : dialect == Dialect.HEADROOM_TOML ? "headroom.toml" : "pgbouncer.ini",
                Duration.ofSeconds(5),
                databases.stream().map(this::pool).toList(),
                traffic,
                caps,
                new Clients(20, maxClients, clientsRefused, 0, 0),
                connectErrors,
                null,
                share,
                fleetError,
                servers);
        return new Sample(Instant.EPOCH.plusSeconds(second), poolerSeen ? pooler : null, serverSeen ? server() : null);
    }

    private PoolSample pool(String database) {
        List<HeldBackend> holders = IntStream.range(0, size)
                .mapToObj(pid -> new HeldBackend(
                        pid,
                        "app",
                        application,
                        holding,
                        stateAge,
                        pid < longHolds ? Duration.ofSeconds(second) : stateAge,
                        List.of(),
                        work.apply(pid)))
                .toList();
        int readShare = size - size / 4;
        Duration longest = Duration.ofMillis((long) waitMillis);
        return new PoolSample(
                new PoolId(database, source == SizeSource.ROLE ? "app" : null),
                size,
                source,
                size,
                reads ? readShare : size,
                reads ? 25 : 0,
                size,
                reads ? readShare : size - unused,
                reads ? readShare : 0,
                reads ? waiting : 0,
                reads ? 0 : waiting,
                longest,
                refused,
                obstacle,
                heldBack,
                holders,
                waiters);
    }

    private ServerSample server() {
        List<Session> sessions = new ArrayList<>();
        for (int i = 0; i < size; i++) {
            State state = i < running ? State.RUNNING : others;
            sessions.add(new Session(firstPid + i, "shop", "app", application, state, stateAge, List.of(), 0));
        }
        for (String notice : notices.apply(second)) {
            sessions.add(new Session(
                    9000 + sessions.size(),
                    "shop",
                    "app",
                    "fleet-0abcdef " + notice,
                    State.IDLE,
                    stateAge,
                    List.of(),
                    0));
        }
        return new ServerSample("monitor", maxConnections, 3, cpus, Map.of(), Map.of(), sessions);
    }
}
