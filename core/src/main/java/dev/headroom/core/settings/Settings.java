package dev.headroom.core.settings;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The value that each setting ended with, and where it came from. Immutable. */
public final class Settings {
    /**
     * One setting's value.
     *
     * @param spelling the key under which it was written, which differs in a pgbouncer.ini
     */
    public record Value<T>(T value, String spelling, Origin origin, boolean isDefault) {
        @Override
        public String toString() {
            return spelling + " from " + origin;
        }
    }

    /**
     * A value that is fit to print.
     *
     * @param value as TOML, with secrets hidden
     */
    public record Effective(String key, String value, String source) {}

    private final Schema schema;
    private final Map<ValueKey<?>, Value<?>> values;

    private final Map<String, Map<String, Origin>> entries = new HashMap<>();

    Settings(Schema schema, Map<ValueKey<?>, Value<?>> values, Map<String, Map<String, Origin>> entries) {
        this.schema = schema;
        this.values = new LinkedHashMap<>(values);
        entries.forEach(
                (table, names) -> this.entries.put(table, Collections.unmodifiableMap(new LinkedHashMap<>(names))));
    }

    /** A start for changes to a copy. */
    public Layers toLayers(Problems problems) {
        return new Layers(schema, problems, values, entries);
    }

    public <T> Settings with(Setting<T> setting, Value<T> value) {
        Layers layers = toLayers(new Problems());
        layers.derive(setting, value);
        return layers.settings();
    }

    /** The names in a table such as users, each with the place where it first appears. */
    public Map<String, Origin> names(String table) {
        return entries.getOrDefault(table, Map.of());
    }

    public <T> Optional<T> find(Setting<T> setting, String name) {
        return written(setting, name).map(Value::value);
    }

    public <T> Optional<Value<T>> written(Setting<T> setting, String name) {
        return Optional.ofNullable(valueIn(new ValueKey<>(setting, name)));
    }

    /** For a setting that has a default. */
    public <T> T get(Setting<T> setting) {
        return written(setting).orElseThrow().value();
    }

    public <T> Optional<T> find(Setting<T> setting) {
        return written(setting).map(Value::value);
    }

    public <T> Optional<Value<T>> written(Setting<T> setting) {
        return Optional.ofNullable(valueIn(new ValueKey<>(setting, null)));
    }

    /** For a setting with NAME in its key: the value for each name. */
    public <T> Map<String, Value<T>> byName(Setting<T> setting) {
        Map<String, Value<T>> named = new LinkedHashMap<>();
        for (ValueKey<?> valueKey : values.keySet()) {
            Value<T> value =
                    valueKey.setting().equals(setting) ? valueIn(new ValueKey<>(setting, valueKey.name())) : null;
            if (value != null && valueKey.name() != null) {
                named.put(valueKey.name(), value);
            }
        }
        return named;
    }

    /** Every value, in the order of the schema. */
    public List<Effective> effective() {
        return effective(true);
    }

    /** Those that were not left at their defaults. */
    public List<Effective> chosen() {
        return effective(false);
    }

    private List<Effective> effective(boolean withDefaults) {
        List<Effective> effective = new ArrayList<>();
        for (Setting<?> setting : schema.settings()) {
            values.forEach((valueKey, value) -> {
                if (valueKey.setting().equals(setting) && (withDefaults || !value.isDefault())) {
                    effective.add(effective(valueKey));
                }
            });
        }
        return effective;
    }

    private <T> Effective effective(ValueKey<T> valueKey) {
        Value<T> value = Objects.requireNonNull(valueIn(valueKey));
        String spelling = value.spelling().equals(valueKey.key()) ? "" : " (" + value.spelling() + ")";
        return new Effective(
                valueKey.key(), valueKey.setting().type().toToml(value.value()), value.origin() + spelling);
    }

    /** Where a value was written makes no difference. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Settings that && content().equals(that.content());
    }

    @Override
    public int hashCode() {
        return content().hashCode();
    }

    private Map<Object, Object> content() {
        Map<Object, Object> content = new HashMap<>();
        values.forEach((valueKey, value) -> content.put(valueKey, value.value()));
        entries.forEach((table, names) -> content.put(table, names.keySet()));
        return content;
    }

    @SuppressWarnings("unchecked") // Layers stores a value only under a key of its own type.
    private <T> @Nullable Value<T> valueIn(ValueKey<T> valueKey) {
        return (Value<T>) values.get(valueKey);
    }
}
