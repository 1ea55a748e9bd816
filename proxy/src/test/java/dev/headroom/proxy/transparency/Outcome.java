package dev.headroom.proxy.transparency;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.headroom.proxy.rig.Reply;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;

/** What a client got for one step, without what may differ between two connections straight to PostgreSQL. */
final class Outcome {
    private static final int FIRST_USER_OID = 16384;
    private static final int SHOWN = 900;
    private static final int CONTEXT = 6;

    final List<String> replies = new ArrayList<>();

    /** How many notifications had come while the client was idle. */
    int notifiedBefore;

    private final List<String> messages = new ArrayList<>();

    void add(Reply reply) {
        if (reply.type() == 'E'
                && !replies.isEmpty()
                && replies.get(replies.size() - 1).startsWith("t ")) {
            // A Describe that fails may or may not get as far as the parameters.
            replies.remove(replies.size() - 1);
        }
        ByteBuffer body = ByteBuffer.wrap(reply.body().getBytes(ISO_8859_1));
        replies.add(
                switch (reply.type()) {
                    case 'E', 'N' -> problem(reply);
                    case 'T' -> columns(body);
                    case 't' -> parameters(body);
                    case 'D' -> row(body);
                    case 'V', 'G', 'H', 'd' -> reply.type() + " " + escape(reply.body());
                    default -> reply.toString();
                });
    }

    private String problem(Reply reply) {
        messages.add(reply.field('M'));
        String severity = reply.type() == 'N' ? " " + reply.field('V') : "";
        return reply + severity + (reply.field('C').equals("0A000") ? " " + reply.field('R') : "");
    }

    private static String columns(ByteBuffer body) {
        StringJoiner columns = new StringJoiner(",", "T ", "");
        for (int left = body.getShort(); left > 0; left--) {
            StringBuilder name = new StringBuilder();
            for (byte next = body.get(); next != 0; next = body.get()) {
                name.append((char) (next & 0xff));
            }
            body.position(body.position() + Integer.BYTES + Short.BYTES);
            columns.add("%s:%s/%d/%d/%d"
                    .formatted(escape(name.toString()), type(body), body.getShort(), body.getInt(), body.getShort()));
        }
        return columns.toString();
    }

    private static String parameters(ByteBuffer body) {
        StringJoiner types = new StringJoiner(",", "t ", "");
        for (int left = body.getShort(); left > 0; left--) {
            types.add(type(body));
        }
        return types.toString();
    }

    private static String type(ByteBuffer body) {
        int oid = body.getInt();
        return oid < FIRST_USER_OID ? Integer.toString(oid) : "own";
    }

    private static String row(ByteBuffer body) {
        StringJoiner values = new StringJoiner(",", "D ", "");
        for (int left = body.getShort(); left > 0; left--) {
            int length = body.getInt();
            byte[] value = new byte[Math.max(0, length)];
            body.get(value);
            values.add(length < 0 ? "{null}" : escape(new String(value, ISO_8859_1)));
        }
        return values.toString();
    }

    /** Keeps every byte, since the encoding is part of what is compared. */
    static String escape(String raw) {
        StringBuilder text = new StringBuilder();
        raw.chars().forEach(c -> text.append(c >= ' ' && c < 0x7f ? Character.toString(c) : "{x%02x}".formatted(c)));
        return text.toString();
    }

    /** Starts a little before the first reply that differs from the other's. */
    String against(Outcome other) {
        int first = Math.max(0, Arrays.mismatch(replies.toArray(), other.replies.toArray()) - CONTEXT);
        String text = (first > 0 ? "... " : "") + String.join(" | ", replies.subList(first, replies.size()));
        return (text.length() > SHOWN ? text.substring(0, SHOWN) + "..." : text)
                + (messages.isEmpty() ? "" : "  " + messages);
    }

    @Override
    public String toString() {
        return against(this);
    }
}
