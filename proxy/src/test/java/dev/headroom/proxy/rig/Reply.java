package dev.headroom.proxy.rig;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** One message from a server. Its body has one char per byte. */
public record Reply(char type, String body) {
    /** The connection was closed. */
    public static final Reply CLOSED = new Reply('$', "");

    /** Nothing came in time. */
    public static final Reply SILENCE = new Reply('?', "");

    /** A field of an error or a notice, or null. */
    public String field(char code) {
        for (String field : body.split("\0", -1)) {
            if (!field.isEmpty() && field.charAt(0) == code) {
                return text(field.substring(1));
            }
        }
        return null;
    }

    /** A DataRow's values. */
    public List<String> values() {
        ByteBuffer in = ByteBuffer.wrap(body.getBytes(ISO_8859_1));
        List<String> values = new ArrayList<>();
        for (int left = in.getShort(); left > 0; left--) {
            int length = in.getInt();
            values.add(length < 0 ? null : new String(in.array(), in.position(), length, UTF_8));
            in.position(in.position() + Math.max(0, length));
        }
        return values;
    }

    /** What is the same on any server, such as "E 22012", "D 1,a", "C SELECT 1" or "Z I". */
    @Override
    public String toString() {
        String rest = switch (type) {
            case 'E', 'N' -> ("FATAL".equals(field('V')) ? "FATAL " : "") + field('C');
            case 'D' -> String.join(",", values());
            case 'A' -> text(body.substring(4)).replace('\0', ' ');
            case 'C', 'Z', 'd' -> text(body).replace("\0", "");
            default -> "";
        };
        return (type + " " + rest).strip();
    }

    private static String text(String raw) {
        return new String(raw.getBytes(ISO_8859_1), UTF_8);
    }
}
