package dev.headroom.proxy.handover;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.headroom.wire.ProtocolException;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The values that messages are made of, in a buffer. A text, a list or a map begins with its length. */
final class Fields {
    private final ByteBuf bytes;

    Fields(ByteBuf bytes) {
        this.bytes = bytes;
    }

    Fields put(boolean flag) {
        bytes.writeBoolean(flag);
        return this;
    }

    Fields put(long number) {
        bytes.writeLong(number);
        return this;
    }

    Fields put(String text) {
        byte[] encoded = text.getBytes(UTF_8);
        bytes.writeInt(encoded.length).writeBytes(encoded);
        return this;
    }

    Fields put(Collection<String> texts) {
        return put(texts, Fields::put);
    }

    Fields put(Map<String, String> map) {
        return put(map.entrySet(), (out, entry) -> out.put(entry.getKey()).put(entry.getValue()));
    }

    <T> Fields put(Collection<T> items, BiConsumer<Fields, T> writer) {
        bytes.writeInt(items.size());
        items.forEach(item -> writer.accept(this, item));
        return this;
    }

    <T> Fields putOptional(@Nullable T value, BiConsumer<Fields, T> writer) {
        put(value != null);
        if (value != null) {
            writer.accept(this, value);
        }
        return this;
    }

    boolean flag() {
        return need(1).readBoolean();
    }

    long number() {
        return need(Long.BYTES).readLong();
    }

    /** From zero to the most. */
    int number(int most) {
        long number = number();
        if (number < 0 || number > most) {
            throw malformed();
        }
        return (int) number;
    }

    String text() {
        byte[] encoded = new byte[length()];
        bytes.readBytes(encoded);
        return new String(encoded, UTF_8);
    }

    <E extends Enum<E>> E constant(Class<E> type) {
        String name = text();
        return Stream.of(type.getEnumConstants())
                .filter(constant -> constant.name().equals(name))
                .findFirst()
                .orElseThrow(Fields::malformed);
    }

    Set<String> set() {
        return new LinkedHashSet<>(list(Fields::text));
    }

    Map<String, String> map() {
        Map<String, String> map = new LinkedHashMap<>();
        for (int left = length(); left > 0; left--) {
            map.put(text(), text());
        }
        return map;
    }

    <T> List<T> list(Function<Fields, T> reader) {
        List<T> items = new ArrayList<>();
        for (int left = length(); left > 0; left--) {
            items.add(reader.apply(this));
        }
        return items;
    }

    <T> @Nullable T optional(Function<Fields, T> reader) {
        return flag() ? reader.apply(this) : null;
    }

    /** Each of what it counts takes at least a byte. */
    private int length() {
        int length = need(Integer.BYTES).readInt();
        need(length);
        return length;
    }

    private ByteBuf need(int length) {
        if (length < 0 || length > bytes.readableBytes()) {
            throw malformed();
        }
        return bytes;
    }

    static ProtocolException malformed() {
        return new ProtocolException("a message of the hand-over is malformed");
    }
}
