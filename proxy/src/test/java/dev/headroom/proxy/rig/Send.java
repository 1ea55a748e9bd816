package dev.headroom.proxy.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Map;

/** A client's messages, encoded without any of the product's code. */
public final class Send {
    private Send() {}

    public static byte[] startup(int version, Map<String, String> parameters) {
        ByteArrayOutputStream pairs = new ByteArrayOutputStream();
        parameters.forEach((name, value) -> pairs.writeBytes(join(string(name), string(value))));
        return join(int32(9 + pairs.size()), int32(version), pairs.toByteArray(), new byte[1]);
    }

    public static byte[] query(String sql) {
        return message('Q', string(sql));
    }

    public static byte[] parse(String name, String sql, int... types) {
        ByteBuffer oids = ByteBuffer.allocate(2 + 4 * types.length).putShort((short) types.length);
        for (int type : types) {
            oids.putInt(type);
        }
        return message('P', string(name), string(sql), oids.array());
    }

    public static byte[] bind(String statement, String... arguments) {
        return bindPortal("", statement, arguments);
    }

    public static byte[] bindPortal(String portal, String statement, String... arguments) {
        ByteArrayOutputStream values = new ByteArrayOutputStream();
        for (String argument : arguments) {
            byte[] value = argument == null ? new byte[0] : argument.getBytes(UTF_8);
            values.writeBytes(join(int32(argument == null ? -1 : value.length), value));
        }
        return message(
                'B', string(portal), string(statement), int32(arguments.length), values.toByteArray(), new byte[2]);
    }

    public static byte[] execute() {
        return execute("", 0);
    }

    public static byte[] execute(String portal, int rows) {
        return message('E', string(portal), int32(rows));
    }

    /** The kind is S for a statement and P for a portal. */
    public static byte[] describe(char kind, String name) {
        return message('D', string(kind + name));
    }

    public static byte[] close(char kind, String name) {
        return message('C', string(kind + name));
    }

    public static byte[] sync() {
        return message('S');
    }

    public static byte[] flush() {
        return message('H');
    }

    public static byte[] message(char type, byte[]... parts) {
        byte[] body = join(parts);
        return join(new byte[] {(byte) type}, int32(4 + body.length), body);
    }

    public static byte[] string(String text) {
        return (text + '\0').getBytes(UTF_8);
    }

    public static byte[] int32(int value) {
        return ByteBuffer.allocate(4).putInt(value).array();
    }

    public static byte[] join(byte[]... parts) {
        ByteArrayOutputStream joined = new ByteArrayOutputStream();
        for (byte[] part : parts) {
            joined.writeBytes(part);
        }
        return joined.toByteArray();
    }
}
