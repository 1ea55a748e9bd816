package dev.headroom.bench;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.Socket;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** One pooler process of a fleet, and clients that would keep more connections busy than it can get. */
final class FleetInstance implements AutoCloseable {
    private static final int PATIENCE_SECONDS = 120;
    private static final int POLL_MILLIS = 10;
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private final Child child;
    private final Endpoint endpoint;
    private final AtomicInteger errors;
    private final List<Thread> clients = new ArrayList<>();
    private final CompletableFuture<Boolean> serving = new CompletableFuture<>();
    private volatile boolean busy;

    /** Returns at once, so that many can start together. */
    FleetInstance(List<String> command, int port, AtomicInteger errors) throws IOException {
        child = Child.start(command, Map.of());
        endpoint = new Endpoint(port, Login.TRUST, PATIENCE_SECONDS);
        this.errors = errors;
    }

    void load(int count) {
        busy = true;
        for (int i = 0; i < count; i++) {
            Thread client = new Thread(this::work);
            client.setDaemon(true);
            clients.add(client);
            client.start();
        }
    }

    void awaitListening() throws IOException, InterruptedException {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS);
        while (true) {
            try {
                new Socket(InetAddress.getLoopbackAddress(), endpoint.port()).close();
                return;
            } catch (ConnectException e) {
                child.checkAlive();
                if (System.nanoTime() - deadline > 0) {
                    throw e;
                }
                Thread.sleep(POLL_MILLIS);
            }
        }
    }

    /** Waits until a client has had an answer. */
    void awaitServing() throws IOException {
        if (!serving.completeOnTimeout(false, PATIENCE_SECONDS, TimeUnit.SECONDS)
                .join()) {
            throw new IOException("an instance never served: " + child.output());
        }
    }

    /** Each client finishes its transaction and leaves. */
    void askToRest() {
        busy = false;
    }

    void awaitRest() throws InterruptedException {
        for (Thread client : clients) {
            client.join();
        }
        clients.clear();
    }

    void askToStop() throws IOException, InterruptedException {
        child.signal("TERM");
    }

    void awaitStop() {
        child.handle().onExit().orTimeout(PATIENCE_SECONDS, TimeUnit.SECONDS).join();
    }

    private void work() {
        while (busy) {
            transactWhileBusy();
        }
    }

    private void transactWhileBusy() {
        try (Connection connection = endpoint.connect(Rig.DATABASE)) {
            connection.setAutoCommit(false);
            while (busy) {
                Clients.execute(connection, "SELECT 1");
                serving.complete(true);
                Clients.execute(connection, "SELECT pg_sleep(0.2)");
                connection.commit();
            }
        } catch (SQLException e) {
            if (errors.incrementAndGet() == 1) {
                System.err.println("    a client failed: " + e.getMessage());
            }
            LockSupport.parkNanos(RETRY_NANOS);
        }
    }

    @Override
    public void close() {
        busy = false;
        child.close();
    }
}
