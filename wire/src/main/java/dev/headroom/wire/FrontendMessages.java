package dev.headroom.wire;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.Map;

/** What a client sends. Strings are raw: see {@link Frames}. */
public final class FrontendMessages {
    public static final byte BIND = 'B';
    public static final byte CLOSE = 'C';
    public static final byte COPY_DATA = 'd';
    public static final byte COPY_DONE = 'c';
    public static final byte COPY_FAIL = 'f';
    public static final byte DESCRIBE = 'D';
    public static final byte EXECUTE = 'E';
    public static final byte FLUSH = 'H';
    public static final byte FUNCTION_CALL = 'F';
    public static final byte PARSE = 'P';
    public static final byte PASSWORD = 'p';
    public static final byte QUERY = 'Q';
    public static final byte SYNC = 'S';
    public static final byte TERMINATE = 'X';

    /** What a Describe or a Close refers to. */
    public static final byte STATEMENT = 'S';

    public static final byte PORTAL = 'P';

    /** What follows a Parse of the unnamed statement, to run it as a Query would. */
    private static final byte[] RUN_UNNAMED = run(true);

    private static final byte[] RUN_PORTAL = run(false);

    private FrontendMessages() {}

    public static void startup(ByteBuf out, Map<String, String> parameters) {
        int mark = out.writerIndex();
        out.writeInt(0).writeInt(StartupPacket.PROTOCOL_3);
        parameters.forEach((name, value) -> {
            Frames.writeString(out, name);
            Frames.writeString(out, value);
        });
        out.writeByte(0);
        Frames.end(out, mark);
    }

    public static void sslRequest(ByteBuf out) {
        out.writeInt(2 * Integer.BYTES).writeInt(StartupPacket.SSL_REQUEST);
    }

    /** The key is the body of BackendKeyData. */
    public static void cancelRequest(ByteBuf out, byte[] key) {
        out.writeInt(2 * Integer.BYTES + key.length)
                .writeInt(StartupPacket.CANCEL_REQUEST)
                .writeBytes(key);
    }

    public static void query(ByteBuf out, String sql) {
        int mark = Frames.begin(out, QUERY);
        Frames.writeString(out, sql);
        Frames.end(out, mark);
    }

    /** The definition is what follows the name: the text, its zero, and the counted parameter types. */
    public static void parse(ByteBuf out, String name, byte[] definition) {
        int mark = Frames.begin(out, PARSE);
        Frames.writeString(out, name);
        out.writeBytes(definition);
        Frames.end(out, mark);
    }

    public static void parse(ByteBuf out, String name, String sql, int... types) {
        int mark = Frames.begin(out, PARSE);
        Frames.writeString(out, name);
        Frames.writeString(out, sql);
        out.writeShort(types.length);
        for (int type : types) {
            out.writeInt(type);
        }
        Frames.end(out, mark);
    }

    /** A Bind with parameters and results as text. */
    public static void bind(ByteBuf out, String portal, String statement, String... parameters) {
        int mark = Frames.begin(out, BIND);
        Frames.writeString(out, portal);
        Frames.writeString(out, statement);
        out.writeShort(0).writeShort(parameters.length);
        for (String parameter : parameters) {
            out.writeInt(parameter.length()).writeCharSequence(parameter, ISO_8859_1);
        }
        out.writeShort(0);
        Frames.end(out, mark);
    }

    public static void execute(ByteBuf out, String portal) {
        int mark = Frames.begin(out, EXECUTE);
        Frames.writeString(out, portal);
        out.writeInt(0);
        Frames.end(out, mark);
    }

    /** A Describe or a Close of a {@link #STATEMENT} or a {@link #PORTAL}. */
    public static void naming(ByteBuf out, byte type, byte kind, String name) {
        int mark = Frames.begin(out, type);
        out.writeByte(kind);
        Frames.writeString(out, name);
        Frames.end(out, mark);
    }

    /** Writes the statement of a whole Query message in the extended protocol, up to its Execute. */
    public static void runExtended(ByteBuf out, ByteBuf query, int at, int size) {
        out.writeByte(PARSE).writeInt(size + Short.BYTES).writeByte(0);
        out.writeBytes(query, at + Frames.HEADER, size - Frames.HEADER)
                .writeShort(0)
                .writeBytes(RUN_UNNAMED);
    }

    /** Describes the unnamed portal and runs it to its end. */
    public static void runPortal(ByteBuf out) {
        out.writeBytes(RUN_PORTAL);
    }

    private static byte[] run(boolean binds) {
        ByteBuf out = Unpooled.buffer();
        if (binds) {
            bind(out, "", "");
        }
        naming(out, DESCRIBE, PORTAL, "");
        execute(out, "");
        return ByteBufUtil.getBytes(out);
    }
}
