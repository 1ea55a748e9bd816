package dev.headroom.proxy.session;

import static dev.headroom.wire.FrontendMessages.BIND;
import static dev.headroom.wire.FrontendMessages.CLOSE;
import static dev.headroom.wire.FrontendMessages.COPY_DATA;
import static dev.headroom.wire.FrontendMessages.COPY_DONE;
import static dev.headroom.wire.FrontendMessages.COPY_FAIL;
import static dev.headroom.wire.FrontendMessages.DESCRIBE;
import static dev.headroom.wire.FrontendMessages.EXECUTE;
import static dev.headroom.wire.FrontendMessages.FLUSH;
import static dev.headroom.wire.FrontendMessages.FUNCTION_CALL;
import static dev.headroom.wire.FrontendMessages.PARSE;
import static dev.headroom.wire.FrontendMessages.PORTAL;
import static dev.headroom.wire.FrontendMessages.QUERY;
import static dev.headroom.wire.FrontendMessages.STATEMENT;
import static dev.headroom.wire.FrontendMessages.SYNC;
import static dev.headroom.wire.FrontendMessages.TERMINATE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.headroom.proxy.config.ClientRules;
import dev.headroom.proxy.io.Link;
import dev.headroom.sql.Analysis;
import dev.headroom.sql.Dialect;
import dev.headroom.sql.Moments;
import dev.headroom.sql.Sql;
import dev.headroom.wire.BackendMessages;
import dev.headroom.wire.Frame;
import dev.headroom.wire.Frames;
import dev.headroom.wire.FrontendMessages;
import dev.headroom.wire.ProtocolException;
import dev.headroom.wire.Recipient;
import dev.headroom.wire.ReplyObserver;
import dev.headroom.wire.SqlState;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import org.jspecify.annotations.Nullable;

/**
 * A view of one message in a client's input. Text that has to be analysed is waited for in full. Of anything else that
 * is large only the start is, and the rest streams after it.
 */
final class ClientMessage {
    /** PostgreSQL's limits for messages that carry data, and for those that do not. */
    private static final int MAX_LARGE = (1 << 30) - 1;

    private static final int MAX_SMALL = 10_000;

    /** Enough to hold the names in a Bind, and all of an ordinary one. */
    private static final int PREFIX = 32 * 1024;

    /** Keeps from a client the replies that its Query would not have had, where that was {@linkplain #writeAsParse parsed}. */
    static final ReplyObserver AS_FOR_QUERY = new ReplyObserver() {
        @Override
        public boolean reply(byte type, ByteBuf body) {
            return type != BackendMessages.PARSE_COMPLETE
                    && type != BackendMessages.BIND_COMPLETE
                    && type != BackendMessages.NO_DATA;
        }
    };

    private ByteBuf in = Unpooled.EMPTY_BUFFER;
    private int at;
    private byte type;
    private int size;
    private int needed;
    private @Nullable Analysis analysis;
    private Dialect analysedIn = Dialect.STANDARD;
    private @Nullable ClientMessage ahead;
    private int bodyLeft;
    private @Nullable Link bodyTarget;

    /** Looks at the message that starts at an index. Returns false if more input is needed. */
    boolean frame(ByteBuf input, int index, int maxStatementBytes) {
        in = input;
        at = index;
        int available = input.writerIndex() - index;
        needed = Frames.HEADER;
        if (available < needed) {
            return false;
        }
        type = input.getByte(index);
        int limit = switch (type) {
            case QUERY, PARSE -> maxStatementBytes;
            case BIND, COPY_DATA, FUNCTION_CALL -> MAX_LARGE;
            case DESCRIBE, EXECUTE, CLOSE, COPY_FAIL -> MAX_SMALL;
            case SYNC, FLUSH, COPY_DONE, TERMINATE -> Frames.HEADER;
            default -> throw new ProtocolException("invalid frontend message type " + (type & 0xff));
        };
        size = Frames.size(input, index);
        if (size > limit) {
            throw tooLong(limit);
        }
        needed = type == QUERY || type == PARSE ? size : type == COPY_DATA ? Frames.HEADER : Math.min(size, PREFIX);
        return available >= needed;
    }

    /** @throws ProtocolException if the configuration forbids it */
    void obey(ClientRules rules) {
        if (size > rules.maxPacketBytes()) {
            throw Frame.overPacketSize(size, rules.maxPacketBytes());
        }
        if (type == QUERY && rules.refuseSimpleQueries()) {
            throw new ProtocolException("PQexec disallowed");
        }
    }

    private ProtocolException tooLong(int limit) {
        return (type == QUERY || type == PARSE) && size <= MAX_LARGE
                ? new ProtocolException(
                        SqlState.PROGRAM_LIMIT_EXCEEDED,
                        "a statement of %d bytes is over the limit of %d (proxy.max_statement_size)"
                                .formatted(size, limit))
                : new ProtocolException("invalid message length " + (size - 1));
    }

    /**
     * A view of the message after this one, or null if that is not here yet. There is one such view, which moves on
     * when it is itself asked.
     */
    @Nullable
    ClientMessage next() {
        if (ahead == null) {
            ahead = new ClientMessage();
            ahead.ahead = ahead;
        }
        ahead.analysis = null;
        return isWhole() && ahead.frame(in, at + size, MAX_LARGE) ? ahead : null;
    }

    /** Roughly the memory that its analysis takes while it waits. */
    long analysisBytes() {
        return analysis == null ? 0 : analysis.bytes();
    }

    int needed() {
        return needed;
    }

    byte type() {
        return type;
    }

    int size() {
        return size;
    }

    boolean isWhole() {
        return in.writerIndex() - at >= size;
    }

    /** Whether a ReadyForQuery answers it. */
    boolean endsRequest() {
        return type == QUERY || type == SYNC || type == FUNCTION_CALL;
    }

    boolean isCopy() {
        return type == COPY_DATA || type == COPY_DONE || type == COPY_FAIL;
    }

    /** For a Describe or a Close. */
    boolean namesStatement() {
        byte kind = size > Frames.HEADER ? in.getByte(body()) : 0;
        if (kind != STATEMENT && kind != PORTAL) {
            throw new ProtocolException("invalid subtype " + kind + " of a Describe or Close message");
        }
        return kind == STATEMENT;
    }

    String statementName() {
        return name(statementNameStart());
    }

    String portalName() {
        return name(portalNameStart());
    }

    boolean isOfUnnamedStatement() {
        int start = statementNameStart();
        return stringEnd(start) == start;
    }

    boolean isOfUnnamedPortal() {
        return stringEnd(portalNameStart()) == portalNameStart();
    }

    /**
     * For a Bind: the length up to the end of its Sync, if no more comes between them than a Describe and an Execute of
     * the unnamed portal. Otherwise 0. It moves the view that {@link #next} returns.
     *
     * @param whole the Execute must have no limit on rows. pgjdbc has one wherever it expects no rows.
     */
    int lengthOfLoneRun(boolean whole) {
        int start = at;
        ClientMessage next = isOfUnnamedPortal() ? next() : null;
        if (next != null && next.type == DESCRIBE && !next.namesStatement() && next.isOfUnnamedPortal()) {
            next = next.next();
        }
        if (next == null || next.type != EXECUTE || !next.isOfUnnamedPortal() || (whole && !next.fetchesAll())) {
            return 0;
        }
        next = next.next();
        return next != null && next.type == SYNC ? next.at + next.size - start : 0;
    }

    /** For a Bind: whether it carries no parameters. */
    boolean bindsNothing() {
        int counts = stringEnd(statementNameStart()) + 1;
        return counts + Integer.BYTES + Short.BYTES <= at + needed && in.getInt(counts) == 0;
    }

    /** For an Execute. */
    boolean fetchesAll() {
        int limit = stringEnd(body()) + 1;
        return limit + Integer.BYTES == at + size && in.getInt(limit) == 0;
    }

    int functionOid() {
        return size >= Frames.HEADER + Integer.BYTES ? in.getInt(body()) : 0;
    }

    /** Of a Query's or a Parse's text. Worked out once, unless the dialect changes while it waits. */
    Analysis analysis(Shapes shapes, Dialect dialect) {
        if (analysis == null || !dialect.equals(analysedIn)) {
            analysedIn = dialect;
            int start = textStart();
            analysis = shapes.analyze(in, start, stringEnd(start) - start, dialect);
        }
        return analysis;
    }

    String text() {
        int start = textStart();
        return in.toString(start, stringEnd(start) - start, ISO_8859_1);
    }

    /** What a Parse defines. */
    ClientStatement statement(Analysis of) {
        int start = textStart();
        return new ClientStatement(
                ByteBufUtil.getBytes(in, start, at + size - start), stringEnd(start) - start, of, false);
    }

    /** Whether a Parse defines just this. */
    boolean defines(byte[] definition) {
        int start = textStart();
        if (definition.length != at + size - start) {
            return false;
        }
        for (int i = 0; i < definition.length; i++) {
            if (in.getByte(start + i) != definition[i]) {
                return false;
            }
        }
        return true;
    }

    /** A Bind's parameter, counted from 1, or null if it is null or out of sight. */
    @Nullable
    String parameter(int number) {
        int start = stringEnd(statementNameStart()) + 1;
        ByteBuf rest = in.slice(start, at + needed - start);
        try {
            rest.skipBytes(Short.BYTES * rest.readUnsignedShort());
            if (number < 1 || number > rest.readUnsignedShort()) {
                return null;
            }
            for (int i = 1; i < number; i++) {
                rest.skipBytes(Math.max(0, rest.readInt()));
            }
            int length = rest.readInt();
            return length < 0 ? null : rest.readCharSequence(length, ISO_8859_1).toString();
        } catch (IndexOutOfBoundsException e) {
            return null;
        }
    }

    /** Sends it on as it is, with its reply for the client. */
    void sendTo(Backend backend, @Nullable ReplyObserver observer) {
        backend.requests.expect(type, Recipient.CLIENT, observer);
        forward(backend.link);
    }

    /** Sends it on as it is. */
    void forward(Link target) {
        consume(at, target);
    }

    /** Sends a Bind on with another statement's name in it. */
    void forwardBind(Link target, String statement) {
        consume(at + writeBindHead(target.out(), statement), target);
    }

    /** Writes a Bind up to the end of its statement's name, with another name. Returns how much of it that stands for. */
    int writeBindHead(ByteBuf out, String statement) {
        int start = statementNameStart();
        int end = stringEnd(start);
        out.writeByte(BIND).writeInt(size - 1 - (end - start) + statement.length());
        out.writeBytes(in, body(), start - body()).writeCharSequence(statement, ISO_8859_1);
        return end - at;
    }

    /** For a Query of one statement: whether a Parse of its text would mean the same. There a $1 is a parameter. */
    boolean canBeParsed() {
        int end = at + size - 1;
        return stringEnd(body()) == end && in.indexOf(body(), end, (byte) '$') < 0;
    }

    /** Writes such a Query in the extended protocol, up to the Execute. */
    void writeAsParse(ByteBuf out) {
        FrontendMessages.runExtended(out, in, at, size);
    }

    /** It has been taken out of the input by other means. */
    void forget() {
        analysis = null;
    }

    void skip() {
        consume(at, null);
    }

    private void consume(int from, @Nullable Link target) {
        analysis = null;
        in.readerIndex(from);
        bodyLeft = at + size - from;
        bodyTarget = target;
        pass();
    }

    /** Whether the rest of a message is still to come. */
    boolean isStreaming() {
        return bodyLeft > 0;
    }

    boolean isStreamingTo(Link target) {
        return bodyTarget == target;
    }

    /** Passes on more of a large message. Returns whether it is through. */
    boolean stream(ByteBuf input) {
        in = input;
        if (bodyTarget == null || bodyTarget.isWritable()) {
            pass();
        }
        return bodyLeft == 0;
    }

    private void pass() {
        int here = Math.min(bodyLeft, in.readableBytes());
        if (bodyTarget != null && here > 0) {
            bodyTarget.forward(in, in.readerIndex(), here);
        }
        in.skipBytes(here);
        bodyLeft -= here;
        if (bodyLeft == 0) {
            bodyTarget = null;
        }
    }

    private int body() {
        return at + Frames.HEADER;
    }

    private int statementNameStart() {
        return type == PARSE ? body() : type == BIND ? stringEnd(body()) + 1 : body() + 1;
    }

    private int portalNameStart() {
        return type == DESCRIBE || type == CLOSE ? body() + 1 : body();
    }

    ByteBuf buffer() {
        return in;
    }

    /** Where a Query's or a Parse's text ends in the {@link #buffer}. */
    int textEnd() {
        return type == QUERY && in.getByte(at + size - 1) == 0 ? at + size - 1 : stringEnd(textStart());
    }

    int textStart() {
        return type == QUERY ? body() : stringEnd(body()) + 1;
    }

    private String name(int start) {
        int length = stringEnd(start) - start;
        return length == 0 ? "" : NameCache.read(in, start, Math.min(length, Sql.MAX_NAME));
    }

    private int stringEnd(int start) {
        return start < at + needed && in.getByte(start) == 0 ? start : Frames.stringEnd(in, start, at + needed);
    }

    int start() {
        return at;
    }

    /**
     * For a Parse or a Bind: the length up to the end of its Sync, if the request is a {@linkplain #lengthOfLoneRun lone run} of a named
     * statement, or of the unnamed one after its Parse. Otherwise 0.
     */
    int lengthOfLoneRequest(boolean whole) {
        boolean parses = type == PARSE;
        if (isOfUnnamedStatement() != parses) {
            return 0;
        }
        ClientMessage bind = parses ? next() : this;
        int run = bind == null || bind.type != BIND || bind.isOfUnnamedStatement() != parses
                ? 0
                : bind.lengthOfLoneRun(whole);
        return run == 0 ? 0 : run + (parses ? size : 0);
    }

    /** Whether so many bytes from its start hold a word that PostgreSQL would read as a time, counted from the transaction's start. */
    boolean mayNameTheMoment(int length) {
        return Moments.areNamedIn(in::getByte, at + Frames.HEADER, at + length);
    }
}
