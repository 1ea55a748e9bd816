package dev.headroom.proxy.state;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.headroom.sql.Analysis;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A prepared statement as its client knows it, with all that is needed to make it again on any backend. */
public final class ClientStatement {
    private final Analysis analysis;
    private final int textLength;
    private final boolean fromSql;
    private byte[] definition;
    private @Nullable StatementKey key;
    private @Nullable Description description;

    /**
     * @param definition a Parse's text, its zero and its parameter types
     * @param fromSql the text is a PREPARE statement, which has to be run
     */
    public ClientStatement(byte[] definition, int textLength, Analysis analysis, boolean fromSql) {
        this.definition = definition;
        this.textLength = textLength;
        this.analysis = analysis;
        this.fromSql = fromSql;
    }

    public Analysis analysis() {
        return analysis;
    }

    public boolean isFromSql() {
        return fromSql;
    }

    public String text() {
        return new String(definition, 0, textLength, ISO_8859_1);
    }

    public boolean declaresNoParameters() {
        return definition.length == textLength + 1 + Short.BYTES
                && definition[textLength + 1] == 0
                && definition[textLength + 2] == 0;
    }

    public int size() {
        return definition.length;
    }

    /** With the parameter types that PostgreSQL chose the first time, if those are known. */
    public byte[] definition() {
        if (description == null) {
            return definition;
        }
        byte[] types = description.parameters().getBytes(ISO_8859_1);
        byte[] typed = Arrays.copyOf(definition, textLength + 1 + types.length);
        System.arraycopy(types, 0, typed, textLength + 1, types.length);
        return typed;
    }

    public StatementKey key(SessionSettings settings) {
        if (key == null || key.parsing() != settings.parsing()) {
            key = StatementKey.of(definition, settings.parsing());
            definition = key.definition();
        }
        return key;
    }

    /** Null until a backend has described it. */
    public @Nullable Description description() {
        return description;
    }

    /** The first description stands for good. */
    public void described(Description first) {
        if (description == null) {
            description = first;
        }
    }

    /** Whether another backend could give it other result columns than its client expects. */
    public boolean hasFixedColumns() {
        return description != null && !description.columns().isEmpty();
    }
}
