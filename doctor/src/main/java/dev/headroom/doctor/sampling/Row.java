package dev.headroom.doctor.sampling;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A row's values as text, by column. A column that this version lacks reads as null. */
public record Row(Function<String, @Nullable String> values) {
    static final Row EMPTY = new Row(column -> null);

    @Nullable
    String find(String column) {
        return values.apply(column);
    }

    public String text(String column) {
        return Objects.requireNonNullElse(find(column), "");
    }

    long total(String column) {
        String text = text(column).strip();
        return text.isEmpty() ? 0 : Long.parseLong(text);
    }

    int count(String column) {
        return (int) Math.min(total(column), Integer.MAX_VALUE);
    }

    Duration micros(String column) {
        return Duration.of(Math.max(0, total(column)), ChronoUnit.MICROS);
    }

    <E extends Enum<E>> E constant(String column, Class<E> type) {
        return Enum.valueOf(type, text(column).toUpperCase(Locale.ROOT));
    }

    List<String> list(String column) {
        return text(column).isEmpty() ? List.of() : List.of(text(column).split(",", -1));
    }
}
