package dev.headroom.proxy.session;

import dev.headroom.proxy.io.MemoryUse;
import dev.headroom.proxy.io.MemoryUse.Part;
import dev.headroom.proxy.server.Interned;
import dev.headroom.proxy.server.ReportedParameters;
import dev.headroom.wire.ProtocolException;
import dev.headroom.wire.SqlState;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One client's prepared statements, whether from Parse or from PREPARE. The unnamed one has the name "". */
final class ClientStatements {
    static final int MAX_COUNT = 100_000;
    static final int MAX_BYTES = 256 << 20;

    private final MemoryUse memoryUse;
    private Map<String, ClientStatement> named = Map.of();
    private @Nullable ClientStatement unnamed;
    private long bytes;
    private long ownBytes;
    private long sharedBytes;
    private boolean anyNew;
    private boolean released;

    ClientStatements(MemoryUse memoryUse) {
        this.memoryUse = memoryUse;
    }

    @Nullable
    ClientStatement get(String name) {
        return name.isEmpty() ? unnamed : named.get(name);
    }

    /** Null removes the statement. */
    void put(String name, @Nullable ClientStatement statement) {
        anyNew |= statement != null;
        if (name.isEmpty()) {
            unnamed = statement;
            report();
            return;
        }
        if (named.isEmpty()) {
            // The order in which they are prepared shows in pg_prepared_statements.
            named = new LinkedHashMap<>();
        }
        ClientStatement old = statement == null ? named.remove(name) : named.put(name, statement);
        if (released) {
            return;
        }
        if (statement != null) {
            statement.share(memoryUse);
            count(statement, 1);
        }
        if (old != null) {
            drop(old);
        }
        report();
        if (named.size() > MAX_COUNT || bytes > MAX_BYTES) {
            throw new ProtocolException(
                    SqlState.PROGRAM_LIMIT_EXCEEDED,
                    "a client may keep at most %d prepared statements, of %d MB together"
                            .formatted(MAX_COUNT, MAX_BYTES >> 20));
        }
    }

    private void drop(ClientStatement statement) {
        memoryUse.unshare(statement.digest());
        count(statement, -1);
    }

    private void count(ClientStatement statement, int sign) {
        bytes += (long) sign * statement.size();
        ownBytes += sign * statement.ownBytes();
        sharedBytes += sign * statement.sharedBytes();
    }

    private void report() {
        memoryUse.set(Part.SHARED_TEXTS, sharedBytes);
        memoryUse.set(Part.STATEMENTS, ownBytes + (unnamed == null ? 0 : unnamed.ownBytes() + unnamed.sharedBytes()));
    }

    /** The way in which texts are read may be about to change. */
    void fixReading(ReportedParameters current) {
        if (!anyNew) {
            return;
        }
        anyNew = false;
        ParseSettings reading = Interned.of(ParseSettings.of(current));
        named.values().forEach(statement -> statement.fixReading(reading));
        if (unnamed != null) {
            unnamed.fixReading(reading);
        }
    }

    /** Of the named ones. */
    long bytes() {
        return bytes;
    }

    Set<String> names() {
        return named.keySet();
    }

    void clearNamed() {
        if (!released) {
            named.values().forEach(this::drop);
        }
        named = Map.of();
        report();
    }

    /** The client has gone. Replies that are still under way may put statements back, and those count for nothing. */
    void release() {
        unnamed = null;
        clearNamed();
        released = true;
    }
}
