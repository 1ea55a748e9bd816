package dev.headroom.proxy.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;

import dev.headroom.doctor.sampling.TextRow;
import dev.headroom.wire.BackendMessages;
import dev.headroom.wire.Frames;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** The rows of a SHOW, and the columns that say how to show each. */
final class ShowTable<R> {
    private enum Type {
        TEXT(25, -1),
        INT4(23, Integer.BYTES),
        INT8(20, Long.BYTES),
        NUMERIC(1700, -1);

        final int oid;
        final int size;

        Type(int oid, int size) {
            this.oid = oid;
            this.size = size;
        }
    }

    private record Column<R>(String name, Type type, Function<R, @Nullable Object> value) {}

    private final Collection<R> rows;
    private final List<Column<R>> columns = new ArrayList<>();

    ShowTable(Collection<R> rows) {
        this.rows = rows;
    }

    /** Shows a value by its {@code toString}. */
    ShowTable<R> text(String name, Function<R, @Nullable Object> value) {
        columns.add(new Column<>(name, Type.TEXT, value));
        return this;
    }

    ShowTable<R> constant(String name, Function<R, Enum<?>> value) {
        return text(name, row -> value.apply(row).name().toLowerCase(Locale.ROOT));
    }

    /** A larger value shows as the largest that fits, since a driver would refuse the whole row. */
    ShowTable<R> int4(String name, ToLongFunction<R> value) {
        return number(name, Type.INT4, row -> Math.min(value.applyAsLong(row), Integer.MAX_VALUE));
    }

    /** An int4 of 1 or 0. */
    ShowTable<R> flag(String name, Predicate<R> value) {
        return int4(name, row -> value.test(row) ? 1 : 0);
    }

    ShowTable<R> int8(String name, ToLongFunction<R> value) {
        return number(name, Type.INT8, value);
    }

    ShowTable<R> numeric(String name, ToLongFunction<R> value) {
        return number(name, Type.NUMERIC, value);
    }

    /** An int4 that is null for 0, which is no limit. */
    ShowTable<R> limit(String name, ToLongFunction<R> value) {
        columns.add(new Column<>(name, Type.INT4, row -> value.applyAsLong(row) == 0 ? null : value.applyAsLong(row)));
        return this;
    }

    /** A numeric with two decimals, or null if it is infinite. */
    ShowTable<R> decimal(String name, ToDoubleFunction<R> value) {
        columns.add(new Column<>(name, Type.NUMERIC, row -> {
            double number = value.applyAsDouble(row);
            return Double.isFinite(number) ? String.format(Locale.ROOT, "%.2f", number) : null;
        }));
        return this;
    }

    private ShowTable<R> number(String name, Type type, ToLongFunction<R> value) {
        columns.add(new Column<>(name, type, value::applyAsLong));
        return this;
    }

    /** A value is worked out only if it is read. */
    List<TextRow> toRows() {
        Map<String, Column<R>> byName = columns.stream().collect(toMap(Column::name, column -> column));
        return rows.stream()
                .map(row -> new TextRow(name -> {
                    Column<R> column = byName.get(name);
                    Object value = column == null ? null : column.value.apply(row);
                    return value == null ? null : value.toString();
                }))
                .toList();
    }

    void write(ByteBuf out) {
        int mark = Frames.begin(out, BackendMessages.ROW_DESCRIPTION);
        out.writeShort(columns.size());
        for (Column<R> column : columns) {
            Frames.writeString(out, column.name);
            // No table, no column of one, no type modifier, and the text format.
            out.writeInt(0).writeShort(0);
            out.writeInt(column.type.oid).writeShort(column.type.size);
            out.writeInt(-1).writeShort(0);
        }
        Frames.end(out, mark);
        rows.forEach(row -> write(row, out));
    }

    private void write(R row, ByteBuf out) {
        int mark = Frames.begin(out, BackendMessages.DATA_ROW);
        out.writeShort(columns.size());
        for (Column<R> column : columns) {
            Object value = column.value.apply(row);
            if (value == null) {
                out.writeInt(-1);
            } else {
                byte[] text = value.toString().getBytes(UTF_8);
                out.writeInt(text.length).writeBytes(text);
            }
        }
        Frames.end(out, mark);
    }
}
