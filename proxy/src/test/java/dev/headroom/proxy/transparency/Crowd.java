package dev.headroom.proxy.transparency;

import dev.headroom.proxy.rig.WireClient;
import java.util.ArrayDeque;
import java.util.function.IntSupplier;
import java.util.function.Supplier;

/** Bystanders who sit on backends, and so decide which one a case's next transaction gets. */
final class Crowd implements AutoCloseable {
    private final Supplier<WireClient> newcomer;
    private final IntSupplier idleBackends;
    private final ArrayDeque<WireClient> seated = new ArrayDeque<>();
    private final ArrayDeque<WireClient> standing = new ArrayDeque<>();

    Crowd(Supplier<WireClient> newcomer, IntSupplier idleBackends) {
        this.newcomer = newcomer;
        this.idleBackends = idleBackends;
    }

    void leaveOne() {
        int free = idleBackends.getAsInt();
        if (free == 0 && !seated.isEmpty()) {
            stand();
        }
        for (; free > 1; free--) {
            sit();
        }
    }

    /** Takes the free backends, and frees the one that has been taken longest. */
    void swap() {
        for (int free = idleBackends.getAsInt(); free > 0 || seated.size() < 2; free--) {
            sit();
        }
        stand();
    }

    void leaveAll() {
        while (!seated.isEmpty()) {
            stand();
        }
    }

    private void sit() {
        WireClient client = standing.isEmpty() ? newcomer.get() : standing.remove();
        seated.add(client);
        client.execute("BEGIN;SAVEPOINT s");
    }

    private void stand() {
        WireClient client = seated.remove();
        standing.add(client);
        client.execute("END");
    }

    @Override
    public void close() {
        seated.forEach(WireClient::close);
        standing.forEach(WireClient::close);
    }
}
