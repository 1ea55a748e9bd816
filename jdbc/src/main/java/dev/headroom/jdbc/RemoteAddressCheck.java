package dev.headroom.jdbc;

import dev.headroom.core.failover.NetworkTimeouts;
import dev.headroom.fleet.locator.ServerAssignment.Eviction;
import dev.headroom.jdbc.internal.threads.DriverThreads;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NoRouteToHostException;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Watches the far ends of open connections, for a name that has moved and for a machine that has vanished.
 *
 * <p>Keepalive finds the latter only for a connection with nothing to send, and Java has no TCP_USER_TIMEOUT. So while
 * a reply is long in coming, its machine is asked for a connection, which is closed without a word.
 */
final class RemoteAddressCheck {
    private static final Logger LOG = LoggerFactory.getLogger(RemoteAddressCheck.class);
    private static final long NAMES_INTERVAL = TimeUnit.SECONDS.toNanos(15);
    private static final Duration OVERDUE = Duration.ofSeconds(3);
    private static final long PROBING_NANOS =
            NetworkTimeouts.LIMIT.minus(OVERDUE.multipliedBy(2)).toNanos();

    private final DriverThreads threads = new DriverThreads("watch", 16);
    private final Set<Object> underWay = ConcurrentHashMap.newKeySet();
    private long namesAt = System.nanoTime();
    private long repliesAt = System.nanoTime();

    private volatile boolean namesInDoubt;

    /** Through the JVM's own cache of names. Completes with no address if there is none to be had. */
    CompletableFuture<List<String>> lookUp(String name) {
        return CompletableFuture.supplyAsync(() -> addressesOf(name), threads::run);
    }

    private static List<String> addressesOf(String name) {
        try {
            return Arrays.stream(InetAddress.getAllByName(name))
                    .map(InetAddress::getHostAddress)
                    .toList();
        } catch (UnknownHostException e) {
            return List.of();
        }
    }

    /** A connection has broken, so its name may have moved. */
    void doubtNames() {
        namesInDoubt = true;
    }

    void close() {
        threads.close();
    }

    /** Called by one thread. */
    void review(Collection<SlotConnection> connections, long now) {
        if (namesInDoubt || now - namesAt >= NAMES_INTERVAL) {
            namesInDoubt = false;
            namesAt = now;
            followNames(connections);
        }
        if (now - repliesAt >= OVERDUE.toNanos()) {
            repliesAt = now;
            Set<InetSocketAddress> awaited = new HashSet<>();
            for (SlotConnection connection : connections) {
                InetSocketAddress peer = connection.backendSocket.peer();
                if (peer != null && connection.backendSocket.hasWaited(OVERDUE)) {
                    awaited.add(peer);
                }
            }
            awaited.forEach(peer -> once(peer, () -> cutIfVanished(peer, connections)));
        }
    }

    private void followNames(Collection<SlotConnection> connections) {
        Map<String, List<SlotConnection>> byName = new HashMap<>();
        for (SlotConnection connection : connections) {
            InetSocketAddress peer = connection.backendSocket.peer();
            if (connection.hostName != null
                    && peer != null
                    && !connection.hostName.equals(peer.getAddress().getHostAddress())) {
                byName.computeIfAbsent(connection.hostName, unused -> new ArrayList<>())
                        .add(connection);
            }
        }
        byName.forEach((name, named) -> once(name, () -> followName(name, named)));
    }

    private static void followName(String name, List<SlotConnection> named) {
        List<String> addresses = addressesOf(name);
        for (SlotConnection connection : named) {
            InetSocketAddress peer = connection.backendSocket.peer();
            if (peer != null
                    && !addresses.isEmpty()
                    && !addresses.contains(peer.getAddress().getHostAddress())) {
                connection.leaveServer(Eviction.AFTER_USE);
            }
        }
    }

    private static void cutIfVanished(InetSocketAddress peer, Collection<SlotConnection> connections) {
        long start = System.nanoTime();
        while (System.nanoTime() - start < PROBING_NANOS) {
            if (answers(peer)) {
                return;
            }
        }
        List<SlotConnection> there = connections.stream()
                .filter(connection -> peer.equals(connection.backendSocket.peer()))
                .toList();
        if (there.stream().noneMatch(connection -> connection.wasAliveSince(start))) {
            LOG.warn("{} does not answer, so its {} connections are cut", peer, there.size());
            there.forEach(SlotConnection::cut);
        }
    }

    /** A refusal is an answer too: the machine is there, and will reset any connection that it does not know. */
    private static boolean answers(InetSocketAddress peer) {
        long until = System.nanoTime() + NetworkTimeouts.CONNECTING.toNanos();
        try (Socket socket = new Socket()) {
            socket.connect(peer, (int) NetworkTimeouts.CONNECTING.toMillis());
            return true;
        } catch (SocketTimeoutException | NoRouteToHostException e) {
            LockSupport.parkNanos(until - System.nanoTime());
            return false;
        } catch (IOException e) {
            return true;
        }
    }

    private void once(Object subject, Runnable chore) {
        if (underWay.add(subject)) {
            threads.run(() -> {
                try {
                    chore.run();
                } finally {
                    underWay.remove(subject);
                }
            });
        }
    }
}
