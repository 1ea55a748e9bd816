package dev.headroom.proxy.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.headroom.sql.Dialect;
import dev.headroom.wire.BackendMessages;
import dev.headroom.wire.Encodings;
import io.netty.buffer.ByteBuf;
import java.nio.charset.Charset;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What ParameterStatus has said on a connection. Immutable and interned. The values are decoded, because PostgreSQL does
 * not repeat them when the connection changes its encoding, as it may for each client.
 */
public final class ReportedParameters {
    public static final ReportedParameters NONE = Interned.of(new ReportedParameters(Map.of()));

    private final TreeMap<String, String> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final Dialect dialect;
    private final Charset charset;
    private final boolean readOnly;

    private ReportedParameters(Map<String, String> reported) {
        values.putAll(reported);
        dialect = Dialect.of(get("standard_conforming_strings"), get("client_encoding"));
        charset = charsetOf(values);
        readOnly = get("default_transaction_read_only").equals("on");
    }

    public static ReportedParameters of(Map<String, String> decoded) {
        return Interned.of(new ReportedParameters(decoded));
    }

    /** Decoded. */
    public Map<String, String> values() {
        return Collections.unmodifiableMap(values);
    }

    /** Takes all that was said before one ReadyForQuery, raw. It is in the encoding that holds afterwards. */
    public ReportedParameters after(Map<String, String> reported) {
        Map<String, String> changed = new TreeMap<>(values);
        changed.putAll(reported);
        Charset charset = charsetOf(changed);
        reported.forEach((name, raw) -> changed.put(name, new String(raw.getBytes(ISO_8859_1), charset)));
        return Interned.of(new ReportedParameters(changed));
    }

    private static Charset charsetOf(Map<String, String> values) {
        return Encodings.onTheWire(
                values.getOrDefault("client_encoding", ""), values.getOrDefault("server_encoding", ""));
    }

    public ReportedParameters with(String name, String value) {
        if (is(name, value)) {
            return this;
        }
        Map<String, String> changed = new TreeMap<>(values);
        changed.put(name, value);
        return Interned.of(new ReportedParameters(changed));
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

    public Charset charset() {
        return charset;
    }

    /** Whether transactions are read-only unless they say otherwise. */
    public boolean isReadOnly() {
        return readOnly;
    }

    /** Writes the ParameterStatus messages that bring a client from what it knows to these values. */
    public void writeChanges(ReportedParameters known, ByteBuf out) {
        values.forEach((name, value) -> {
            if (!known.is(name, value)) {
                BackendMessages.parameterStatus(out, name, new String(value.getBytes(charset), ISO_8859_1));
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
