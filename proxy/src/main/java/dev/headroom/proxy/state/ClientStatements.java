package dev.headroom.proxy.state;

import dev.headroom.wire.ProtocolException;
import dev.headroom.wire.SqlState;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One client's prepared statements, whether from Parse or from PREPARE. The unnamed one has the name "". */
public final class ClientStatements {
    public static final int MAX_COUNT = 100_000;
    public static final int MAX_BYTES = 256 << 20;

    private Map<String, ClientStatement> named = Map.of();
    private @Nullable ClientStatement unnamed;
    private long bytes;
    private boolean anyNew;

    public @Nullable ClientStatement get(String name) {
        return name.isEmpty() ? unnamed : named.get(name);
    }

    /** Null removes the statement. */
    public void put(String name, @Nullable ClientStatement statement) {
        anyNew |= statement != null;
        if (name.isEmpty()) {
            unnamed = statement;
            return;
        }
        if (named.isEmpty()) {
            named = new HashMap<>();
        }
        ClientStatement old = statement == null ? named.remove(name) : named.put(name, statement);
        bytes += (statement == null ? 0 : statement.size()) - (old == null ? 0 : old.size());
        if (named.size() > MAX_COUNT || bytes > MAX_BYTES) {
            throw new ProtocolException(
                    SqlState.PROGRAM_LIMIT_EXCEEDED,
                    "a client may keep at most %d prepared statements, of %d MB together"
                            .formatted(MAX_COUNT, MAX_BYTES >> 20));
        }
    }

    /** The way in which texts are read may be about to change. */
    public void fixReading(ReportedParameters current) {
        if (!anyNew) {
            return;
        }
        anyNew = false;
        Reading reading = Interned.of(Reading.of(current));
        named.values().forEach(statement -> statement.fixReading(reading));
        if (unnamed != null) {
            unnamed.fixReading(reading);
        }
    }

    public Set<String> names() {
        return named.keySet();
    }

    public void clearNamed() {
        named = Map.of();
        bytes = 0;
    }
}
