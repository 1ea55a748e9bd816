package dev.headroom.wire;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a server sends. Strings are raw: see {@link Frames}. */
public final class BackendMessages {
    public static final byte AUTHENTICATION = 'R';
    public static final byte BACKEND_KEY_DATA = 'K';
    public static final byte BIND_COMPLETE = '2';
    public static final byte CLOSE_COMPLETE = '3';
    public static final byte COMMAND_COMPLETE = 'C';
    public static final byte COPY_DATA = 'd';
    public static final byte COPY_IN_RESPONSE = 'G';
    public static final byte DATA_ROW = 'D';
    public static final byte EMPTY_QUERY_RESPONSE = 'I';
    public static final byte ERROR_RESPONSE = 'E';
    public static final byte FUNCTION_CALL_RESPONSE = 'V';
    public static final byte NEGOTIATE_PROTOCOL_VERSION = 'v';
    public static final byte NO_DATA = 'n';
    public static final byte NOTICE_RESPONSE = 'N';
    public static final byte NOTIFICATION_RESPONSE = 'A';
    public static final byte PARAMETER_DESCRIPTION = 't';
    public static final byte PARAMETER_STATUS = 'S';
    public static final byte PARSE_COMPLETE = '1';
    public static final byte PORTAL_SUSPENDED = 's';
    public static final byte READY_FOR_QUERY = 'Z';
    public static final byte ROW_DESCRIPTION = 'T';

    /** The transaction statuses of ReadyForQuery. */
    public static final byte IDLE = 'I';

    public static final byte IN_TRANSACTION = 'T';
    public static final byte FAILED = 'E';

    private BackendMessages() {}

    public static void readyForQuery(ByteBuf out, byte status) {
        out.writeByte(READY_FOR_QUERY).writeInt(Integer.BYTES + 1).writeByte(status);
    }

    public static void commandComplete(ByteBuf out, String tag) {
        int mark = Frames.begin(out, COMMAND_COMPLETE);
        Frames.writeString(out, tag);
        Frames.end(out, mark);
    }

    public static void parameterStatus(ByteBuf out, String name, String value) {
        int mark = Frames.begin(out, PARAMETER_STATUS);
        Frames.writeString(out, name);
        Frames.writeString(out, value);
        Frames.end(out, mark);
    }

    public static void negotiateProtocolVersion(ByteBuf out, int version, List<String> unknownOptions) {
        int mark = Frames.begin(out, NEGOTIATE_PROTOCOL_VERSION);
        out.writeInt(version).writeInt(unknownOptions.size());
        unknownOptions.forEach(option -> Frames.writeString(out, option));
        Frames.end(out, mark);
    }

    /** From a RowDescription. */
    public static List<String> readColumnNames(ByteBuf body) {
        List<String> names = new ArrayList<>();
        for (int left = body.readUnsignedShort(); left > 0; left--) {
            names.add(Frames.readString(body));
            // Its table, its number there, its type's id, size and modifier, and its format.
            body.skipBytes(3 * Integer.BYTES + 3 * Short.BYTES);
        }
        return names;
    }

    public static List<@Nullable String> readDataRow(ByteBuf body) {
        List<@Nullable String> values = new ArrayList<>();
        for (int left = body.readUnsignedShort(); left > 0; left--) {
            int length = body.readInt();
            values.add(
                    length < 0
                            ? null
                            : body.readCharSequence(length, ISO_8859_1).toString());
        }
        return values;
    }
}
