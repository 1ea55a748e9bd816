package dev.headroom.proxy.state;

import java.util.Arrays;

/** What makes two prepared statements interchangeable: text, parameter types and the settings that affect parsing. */
public final class StatementKey {
    private final byte[] definition;
    private final Object parsing;
    private final int hash;

    private StatementKey(byte[] definition, Object parsing) {
        this.definition = definition;
        this.parsing = parsing;
        hash = 31 * Arrays.hashCode(definition) + System.identityHashCode(parsing);
    }

    static StatementKey of(byte[] definition, Object parsing) {
        return Interned.of(new StatementKey(definition, parsing));
    }

    byte[] definition() {
        return definition;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof StatementKey key && parsing == key.parsing && Arrays.equals(definition, key.definition);
    }

    @Override
    public int hashCode() {
        return hash;
    }
}
