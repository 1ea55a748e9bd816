package dev.headroom.wire;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;

/**
 * A message is a type byte, a length that counts itself, and a body.
 *
 * <p>Text on the wire is in whatever encoding its session chose. It is held as a <em>raw</em> string, one char per
 * byte, so that it goes back out unchanged.
 */
public final class Frames {
    public static final int HEADER = 5;

    private Frames() {}

    /** The size, header included, of the message at {@code at}. */
    public static int size(ByteBuf in, int at) {
        int length = in.getInt(at + 1);
        if (length < Integer.BYTES || length == Integer.MAX_VALUE) {
            throw new ProtocolException("invalid message length " + length);
        }
        return length + 1;
    }

    /** Starts a message and returns the mark that {@link #end} needs. */
    public static int begin(ByteBuf out, byte type) {
        out.writeByte(type).writeInt(0);
        return out.writerIndex() - Integer.BYTES;
    }

    public static void end(ByteBuf out, int mark) {
        out.setInt(mark, out.writerIndex() - mark);
    }

    public static void write(ByteBuf out, byte type) {
        out.writeByte(type).writeInt(Integer.BYTES);
    }

    public static void write(ByteBuf out, byte type, byte[] body) {
        out.writeByte(type).writeInt(Integer.BYTES + body.length).writeBytes(body);
    }

    /** The index of the zero that ends the string at {@code from}. */
    public static int stringEnd(ByteBuf in, int from, int limit) {
        int end = from < limit ? in.indexOf(from, limit, (byte) 0) : -1;
        if (end < 0) {
            throw new ProtocolException("invalid string in message");
        }
        return end;
    }

    public static String readString(ByteBuf in) {
        int length = stringEnd(in, in.readerIndex(), in.writerIndex()) - in.readerIndex();
        String text = in.toString(in.readerIndex(), length, ISO_8859_1);
        in.skipBytes(length + 1);
        return text;
    }

    public static void writeString(ByteBuf out, String raw) {
        out.writeCharSequence(raw, ISO_8859_1);
        out.writeByte(0);
    }

    public static String toRaw(String text) {
        return new String(text.getBytes(UTF_8), ISO_8859_1);
    }

    public static String fromRaw(String raw) {
        return new String(raw.getBytes(ISO_8859_1), UTF_8);
    }
}
