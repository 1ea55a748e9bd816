package dev.headroom.wire;

import io.netty.buffer.ByteBuf;
import java.util.LinkedHashMap;
import java.util.Map;

/** An ErrorResponse with all of its fields, so that one from the server can be passed on whole. Immutable. */
public final class ErrorResponse {
    private static final byte LOCALIZED_SEVERITY = 'S';
    private static final byte SEVERITY = 'V';
    private static final byte CODE = 'C';
    private static final byte MESSAGE = 'M';
    private static final byte DETAIL = 'D';
    private static final byte POSITION = 'P';
    private static final byte ROUTINE = 'R';
    private static final String NOTICE = "NOTICE";

    private final Map<Byte, String> fields;
    private final boolean relayed;

    private ErrorResponse(Map<Byte, String> fields, boolean relayed) {
        this.relayed = relayed;
        this.fields = fields;
    }

    public static ErrorResponse error(String code, String message) {
        return new ErrorResponse(Map.of(), false)
                .severity("ERROR")
                .with(CODE, code)
                .with(MESSAGE, message);
    }

    public static ErrorResponse fatal(String code, String message) {
        return error(code, message).asFatal();
    }

    /** It is written as a NoticeResponse. */
    public static ErrorResponse notice(String code, String message) {
        return error(code, message).severity(NOTICE);
    }

    public static ErrorResponse read(ByteBuf body) {
        Map<Byte, String> fields = new LinkedHashMap<>();
        for (byte field = body.readByte(); field != 0; field = body.readByte()) {
            fields.put(field, Frames.readString(body));
        }
        return new ErrorResponse(fields, true);
    }

    public void write(ByteBuf out) {
        int mark = Frames.begin(
                out,
                NOTICE.equals(fields.get(SEVERITY)) ? BackendMessages.NOTICE_RESPONSE : BackendMessages.ERROR_RESPONSE);
        fields.forEach((field, value) -> Frames.writeString(out.writeByte(field), value));
        out.writeByte(0);
        Frames.end(out, mark);
    }

    public String code() {
        return fields.getOrDefault(CODE, SqlState.INTERNAL_ERROR);
    }

    /** May quote a client's data, so it is not for logs unless it comes from a login. */
    public String message() {
        return Frames.fromRaw(fields.getOrDefault(MESSAGE, ""));
    }

    /** The message for a log: with its detail if that is the pooler's own, which names the limit or the cause. */
    public String explanation() {
        String detail = relayed ? null : fields.get(DETAIL);
        return detail == null ? message() : message() + ": " + Frames.fromRaw(detail);
    }

    /** The function of the server's that raised it, or nothing. */
    public String routine() {
        return fields.getOrDefault(ROUTINE, "");
    }

    /** Where in the statement's text it points, counted in characters from 1, or 0. */
    public int position() {
        return Integer.parseInt(fields.getOrDefault(POSITION, "0"));
    }

    public ErrorResponse at(int position) {
        return with(POSITION, Integer.toString(position));
    }

    /** Whether it came from the server, and not from the pooler. */
    public boolean isRelayed() {
        return relayed;
    }

    /** Whether the sender closes the connection after it. */
    public boolean isFatal() {
        String severity = fields.getOrDefault(SEVERITY, fields.getOrDefault(LOCALIZED_SEVERITY, ""));
        return severity.equals("FATAL") || severity.equals("PANIC");
    }

    public ErrorResponse asFatal() {
        return severity("FATAL");
    }

    public ErrorResponse asError() {
        return severity("ERROR");
    }

    public ErrorResponse detail(String detail) {
        return with(DETAIL, detail);
    }

    public ErrorResponse routine(String routine) {
        return with(ROUTINE, routine);
    }

    private ErrorResponse severity(String severity) {
        return with(LOCALIZED_SEVERITY, severity).with(SEVERITY, severity);
    }

    private ErrorResponse with(byte field, String text) {
        Map<Byte, String> changed = new LinkedHashMap<>(fields);
        changed.put(field, Frames.toRaw(text));
        return new ErrorResponse(changed, relayed);
    }
}
