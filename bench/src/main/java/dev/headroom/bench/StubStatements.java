package dev.headroom.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.headroom.wire.BackendMessages;
import dev.headroom.wire.Frames;
import io.netty.buffer.ByteBuf;
import java.util.HashMap;
import java.util.Map;

/** The prepared statements on one connection to the stub, answered as for a catalog that is empty and never changes. */
final class StubStatements {
    private final Map<String, String> texts = new HashMap<>();
    private String bound = "";
    private boolean boundUnnamed;
    private String parameter = "";

    void parse(ByteBuf body, ByteBuf out) {
        texts.put(Frames.readString(body), Frames.readString(body));
        Frames.write(out, BackendMessages.PARSE_COMPLETE);
    }

    void bind(ByteBuf body, ByteBuf out) {
        Frames.readString(body);
        String name = Frames.readString(body);
        boundUnnamed = name.isEmpty();
        bound = texts.getOrDefault(name, "");
        body.skipBytes(Short.BYTES * body.readShort());
        parameter = body.readShort() == 0 ? "" : body.readString(body.readInt(), US_ASCII);
        Frames.write(out, BackendMessages.BIND_COMPLETE);
    }

    /** Whether the last Bind was of a client's read, which a batch sends in the extended protocol. */
    boolean boundClientsRead() {
        return boundUnnamed && bound.startsWith("SELECT ");
    }

    void execute(ByteBuf out) {
        if (bound.startsWith("SELECT 'pages'")) {
            row(out, 0, "pages", "1 on", "0");
        } else if (bound.startsWith("SELECT 'mark'")) {
            row(out, 0, "mark", "1 on");
        } else if (bound.contains("SELECT 'found'")) {
            // No name is found. What is asked for by its OID has one version for ever.
            String[] entries = parameter.split(";", -1);
            for (int i = 0; i < entries.length; i++) {
                if (entries[i].endsWith(",,,,0")) {
                    row(out, 0, "found", String.valueOf(i + 1), "0", "1");
                }
            }
        }
        BackendMessages.commandComplete(out, bound.startsWith("UPDATE ") ? "UPDATE 1" : "SET");
    }

    /** The nulls come after the values. */
    static void row(ByteBuf out, int nulls, String... values) {
        int mark = Frames.begin(out, BackendMessages.DATA_ROW);
        out.writeShort(values.length + nulls);
        for (String value : values) {
            out.writeInt(value.length()).writeCharSequence(value, US_ASCII);
        }
        for (int column = 0; column < nulls; column++) {
            out.writeInt(-1);
        }
        Frames.end(out, mark);
    }
}
