package dev.headroom.proxy.state;

import dev.headroom.sql.Dialect;
import dev.headroom.wire.BackendMessages;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** What ParameterStatus has said on a connection. Immutable and interned. */
public final class ReportedParameters {
    public static final ReportedParameters NONE = of(Map.of());

    private final TreeMap<String, String> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final Dialect dialect;
    private final boolean readOnly;

    private ReportedParameters(Map<String, String> reported) {
        values.putAll(reported);
        dialect = Dialect.of(get("standard_conforming_strings"), get("client_encoding"));
        readOnly = get("default_transaction_read_only").equals("on");
    }

    public static ReportedParameters of(Map<String, String> reported) {
        return Interned.of(new ReportedParameters(reported));
    }

    public ReportedParameters with(String name, String value) {
        if (is(name, value)) {
            return this;
        }
        Map<String, String> changed = new TreeMap<>(values);
        changed.put(name, value);
        return of(changed);
    }

    /** These settings, on the server that reported the others. */
    public ReportedParameters onServerOf(ReportedParameters other) {
        ReportedParameters moved = this;
        for (String fact : List.of("server_version", "server_encoding", "in_hot_standby")) {
            moved = other.values.containsKey(fact) ? moved.with(fact, other.get(fact)) : moved;
        }
        return moved;
    }

    /** Returns "" for what was not reported. */
    public String get(String name) {
        return values.getOrDefault(name, "");
    }

    public boolean is(String name, String value) {
        return value.equals(values.get(name));
    }

    public Dialect dialect() {
        return dialect;
    }

    /** Whether transactions are read-only unless they say otherwise. */
    public boolean isReadOnly() {
        return readOnly;
    }

    /** Writes the ParameterStatus messages that bring a client from what it knows to these values. */
    public void writeChanges(ReportedParameters known, ByteBuf out) {
        values.forEach((name, value) -> {
            if (!known.is(name, value)) {
                BackendMessages.parameterStatus(out, name, value);
            }
        });
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof ReportedParameters parameters && values.equals(parameters.values);
    }

    @Override
    public int hashCode() {
        return values.hashCode();
    }
}
