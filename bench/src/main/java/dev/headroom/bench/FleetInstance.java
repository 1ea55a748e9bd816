package dev.headroom.bench;

import dev.headroom.embedded.EmbeddedServer;
import java.io.IOException;
import java.net.ConnectException;
import java.net.Socket;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** One pooler process of a fleet, and clients that would keep more connections busy than it can get. */
final class FleetInstance implements AutoCloseable {
    private static final int PATIENCE_SECONDS = 120;
    private static final int POLL_MILLIS = 200;

    private final Child child;
    private final Endpoint endpoint;
    private final AtomicInteger errors;
    private final List<Thread> clients = new ArrayList<>();
    private final CompletableFuture<Long> listeningAt = new CompletableFuture<>();
    private final CompletableFuture<Long> servingAt = new CompletableFuture<>();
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

    /** Waits for its first answer, and returns how long after it began to listen that came. */
    double millisToServe() throws IOException {
        long served = servingAt.completeOnTimeout(0L, PATIENCE_SECONDS, TimeUnit.SECONDS).join();
        if (served == 0) {
            throw new IOException("an instance never served: " + child.output());
        }
        return (served - listeningAt.join()) / 1e6;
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

    private void work() {
        try {
            awaitListening();
            while (busy) {
                transactWhileBusy();
            }
        } catch (IOException | InterruptedException e) {
            errors.incrementAndGet();
        }
    }

    private void awaitListening() throws IOException, InterruptedException {
        while (busy && !listeningAt.isDone()) {
            try {
                new Socket(EmbeddedServer.HOST, endpoint.port()).close();
                listeningAt.complete(System.nanoTime());
            } catch (ConnectException e) {
                child.checkAlive();
                Thread.sleep(POLL_MILLIS);
            }
        }
    }

    private void transactWhileBusy() throws InterruptedException {
        try (Connection connection = endpoint.connect(Rig.DATABASE)) {
            connection.setAutoCommit(false);
            while (busy) {
                Clients.execute(connection, "SELECT 1");
                servingAt.complete(System.nanoTime());
                Clients.execute(connection, "SELECT pg_sleep(0.2)");
                connection.commit();
            }
        } catch (SQLException e) {
            if (errors.incrementAndGet() == 1) {
                System.err.println("    a client failed: " + e.getMessage());
            }
            Thread.sleep(POLL_MILLIS);
        }
    }

    @Override
    public void close() {
        busy = false;
        child.close();
    }
}
