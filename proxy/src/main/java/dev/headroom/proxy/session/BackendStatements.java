package dev.headroom.proxy.session;

import dev.headroom.proxy.pool.Requests;
import dev.headroom.wire.ReplyObserver;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The statements that are prepared on one backend, for any client, the least recently used first.
 *
 * <p>No name is used twice. A Close can be skipped after an error, so one that was is sent again later, and until then
 * its statement is in nobody's way.
 */
final class BackendStatements {
    /** One statement on the backend, from the moment that its Parse is sent. */
    static final class Prepared {
        final String name;

        /** Null for the unnamed statement. */
        final @Nullable StatementKey key;

        /** The client's statement for which it was prepared. Kept until it has been described. */
        @Nullable
        ClientStatement origin;

        @Nullable
        StatementDescription description;

        /** The names of its functions and relations. Null stands for all, where there are too many to keep. */
        private final long @Nullable [] objects;

        private long usedIn;

        Prepared(String name, @Nullable StatementKey key, ClientStatement origin) {
            this.name = name;
            this.key = key;
            this.origin = origin;
            long[] names = origin.analysis().objectNames();
            objects = names.length <= MAX_OBJECTS ? names : null;
        }
    }

    private static final int MAX_OBJECTS = 512;

    private final Backend backend;

    private final Requests requests;

    private final Map<StatementKey, Prepared> byKey = new LinkedHashMap<>(16, 0.75f, true);
    private final List<String> unclosed = new ArrayList<>();
    private long count;
    private boolean anyUsed;

    /** Counts the times that the backend has been examined. */
    private long period;

    private @Nullable Prepared unnamed;
    private int unnamedVersion;

    BackendStatements(Backend backend) {
        this.backend = backend;
        requests = backend.requests;
    }

    @Nullable
    Prepared get(StatementKey key) {
        return byKey.get(key);
    }

    @Nullable
    Prepared unnamed() {
        return unnamedVersion == requests.unnamedVersion() ? unnamed : null;
    }

    /** Call right after sending the Parse. */
    void setUnnamed(@Nullable Prepared prepared) {
        unnamed = prepared;
        unnamedVersion = requests.unnamedVersion();
    }

    /** Makes room, and returns an entry for the caller to send the Parse of. It replaces any other with the key. */
    Prepared add(StatementKey key, ClientStatement origin) {
        Prepared replaced = byKey.remove(key);
        if (replaced != null) {
            unclosed.add(replaced.name);
        }
        for (Iterator<Prepared> oldest = byKey.values().iterator();
                byKey.size() >= backend.tenant.config().maxPreparedStatements(); ) {
            unclosed.add(oldest.next().name);
            oldest.remove();
        }
        sendCloses();
        Prepared prepared =
                new Prepared(backend.privateName() + "_" + Long.toString(++count, Character.MAX_RADIX), key, origin);
        byKey.put(key, prepared);
        use(prepared);
        return prepared;
    }

    /** Its Parse or its Describe did not succeed. */
    void forget(Prepared prepared) {
        if (prepared == unnamed) {
            unnamed = null;
        } else if (prepared.key != null && byKey.remove(prepared.key, prepared)) {
            unclosed.add(prepared.name);
        }
    }

    void use(Prepared prepared) {
        prepared.usedIn = period;
        anyUsed = true;
    }

    /** Plans are not made again when a new temporary object hides one of their names. */
    void evictUsing(long[] names) {
        long[] sorted = names.clone();
        Arrays.sort(sorted);
        evict(prepared -> prepared.objects == null
                || Arrays.stream(prepared.objects).anyMatch(name -> Arrays.binarySearch(sorted, name) >= 0));
    }

    /** The backend has been examined. What was used since the last time may have been read under other settings. */
    void settle(boolean parsingChanged) {
        if (parsingChanged && anyUsed) {
            evict(prepared -> prepared.usedIn == period);
        }
        anyUsed = false;
        period++;
        unnamed = null;
    }

    /** Returns whether there was anything to close. */
    boolean closeAll() {
        evict(prepared -> true);
        boolean any = !unclosed.isEmpty();
        sendCloses();
        backend.plans.dropAll();
        any |= backend.plans.sendCloses();
        return backend.poolerStatements.closeAll() || any;
    }

    int size() {
        return byKey.size();
    }

    /** The server has dropped them all. */
    void clear() {
        backend.poolerStatements.forget();
        backend.plans.clear();
        byKey.clear();
        unclosed.clear();
    }

    private void evict(Predicate<Prepared> which) {
        byKey.values().stream().filter(which).forEach(prepared -> unclosed.add(prepared.name));
        byKey.values().removeIf(which);
    }

    private void sendCloses() {
        for (String name : unclosed) {
            requests.close(name, ReplyObserver.onFailure(error -> unclosed.add(name)));
        }
        unclosed.clear();
    }
}
