package dev.headroom.proxy.pool;

import static dev.headroom.wire.FrontendMessages.BIND;
import static dev.headroom.wire.FrontendMessages.CLOSE;
import static dev.headroom.wire.FrontendMessages.DESCRIBE;
import static dev.headroom.wire.FrontendMessages.EXECUTE;
import static dev.headroom.wire.FrontendMessages.FLUSH;
import static dev.headroom.wire.FrontendMessages.PARSE;
import static dev.headroom.wire.FrontendMessages.PORTAL;
import static dev.headroom.wire.FrontendMessages.QUERY;
import static dev.headroom.wire.FrontendMessages.STATEMENT;
import static dev.headroom.wire.FrontendMessages.SYNC;

import dev.headroom.proxy.io.Link;
import dev.headroom.wire.Frames;
import dev.headroom.wire.FrontendMessages;
import dev.headroom.wire.Recipient;
import dev.headroom.wire.ReplyObserver;
import dev.headroom.wire.ReplyQueue;
import io.netty.buffer.ByteBuf;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Writes to a backend. Everything that is answered goes through here, and so into its {@link ReplyQueue}. */
public final class Requests {
    /** Running a statement takes a Parse, a Bind and an Execute, and its observer follows each. */
    public static final int REPLIES_PER_RUN = 3;

    private static final String[] NO_PARAMETERS = {};

    private final Link link;
    private final ReplyQueue replies;
    private final String scratchName;
    private int unnamedVersion;
    private int namedParses;
    private boolean ranWithin;

    Requests(Link link, ReplyQueue replies, String scratchName) {
        this.link = link;
        this.replies = replies;
        this.scratchName = scratchName;
    }

    /** Changes whenever something is sent that replaces or drops the unnamed statement. */
    public int unnamedVersion() {
        return unnamedVersion;
    }

    /** How many statements have been prepared under a name since the last call. */
    public int takeNamedParses() {
        int count = namedParses;
        namedParses = 0;
        return count;
    }

    /** Announces a message that the caller writes itself. */
    public void expect(byte type, Recipient recipient, @Nullable ReplyObserver observer) {
        replies.add(type, recipient, observer);
        ranWithin &= type != SYNC && type != QUERY;
        if (type == QUERY) {
            unnamedVersion++;
        }
    }

    public void query(String sql, Recipient recipient, @Nullable ReplyObserver observer) {
        FrontendMessages.query(start(QUERY, recipient, observer), sql);
    }

    /** Runs a Query of the pooler's own. It ends in a ReadyForQuery, so it may not come inside a client's batch. */
    public void ask(String sql, Consumer<Answer> then) {
        query(sql, Recipient.POOLER, new Answer(then));
    }

    /** Runs a statement with no Sync, so that a failure also skips what follows. It replaces the unnamed statement. */
    public void runAhead(String sql, ReplyObserver observer) {
        unnamedVersion++;
        run(sql, "", Recipient.POOLER, observer);
    }

    /** Runs a statement inside a client's batch, leaving the unnamed statement and portal alone. */
    public void runWithin(String sql, @Nullable ReplyObserver observer) {
        close(scratchName, null);
        run(sql, scratchName, Recipient.CLIENT_ON_ERROR, observer);
        FrontendMessages.naming(start(CLOSE, Recipient.CLIENT_ON_ERROR, null), CLOSE, PORTAL, scratchName);
        close(scratchName, null);
        ranWithin = true;
    }

    /** Whether {@link #runWithin} has begun a transaction that the server would make the next statement part of. */
    public boolean hasRunWithin() {
        return ranWithin;
    }

    /** Ends that transaction with no Sync, so that a failure still skips what follows. The server logs a warning. */
    public void commitWithin() {
        runWithin("COMMIT", null);
        ranWithin = false;
    }

    private void run(String sql, String name, Recipient recipient, @Nullable ReplyObserver observer) {
        FrontendMessages.parse(start(PARSE, recipient, observer), name, sql);
        FrontendMessages.bind(start(BIND, recipient, observer), name, name);
        FrontendMessages.execute(start(EXECUTE, recipient, observer), name);
    }

    /** Prepares one of the pooler's own statements, in place of any that has the name. */
    public void prepareAnew(String name, String sql, Recipient recipient, ReplyObserver observer) {
        ByteBuf out = start(PARSE, recipient, observer);
        FrontendMessages.naming(out, CLOSE, STATEMENT, name);
        FrontendMessages.parse(out, name, sql);
    }

    /** As the other {@code ask}, for one statement with one parameter. */
    public void ask(String sql, String parameter, Consumer<Answer> then) {
        Answer answer = new Answer(then);
        unnamedVersion++;
        FrontendMessages.parse(start(PARSE, Recipient.POOLER, answer.part()), "", sql);
        runPrepared("", parameter, Recipient.POOLER, answer.part());
        sync(Recipient.POOLER, answer);
    }

    public void runPrepared(String name, @Nullable String parameter, Recipient recipient, ReplyObserver observer) {
        String[] parameters = parameter == null ? NO_PARAMETERS : new String[] {parameter};
        // The Execute is answered last, and is skipped if the Bind fails, so its entry stands for both.
        ByteBuf out = start(EXECUTE, recipient, observer);
        FrontendMessages.bind(out, "", name, parameters);
        FrontendMessages.execute(out, "");
    }

    /** As {@link #runPrepared}, leaving the unnamed portal alone. */
    public void runPreparedAside(String name, ReplyObserver observer) {
        ByteBuf out = start(CLOSE, Recipient.POOLER, observer);
        FrontendMessages.bind(out, name, name);
        FrontendMessages.execute(out, name);
        FrontendMessages.naming(out, CLOSE, PORTAL, name);
    }

    public void parse(String name, byte[] definition, Recipient recipient, @Nullable ReplyObserver observer) {
        changing(name);
        namedParses += name.isEmpty() ? 0 : 1;
        FrontendMessages.parse(start(PARSE, recipient, observer), name, definition);
    }

    public void describe(String name, Recipient recipient, @Nullable ReplyObserver observer) {
        FrontendMessages.naming(start(DESCRIBE, recipient, observer), DESCRIBE, STATEMENT, name);
    }

    public void close(String name, @Nullable ReplyObserver observer) {
        changing(name);
        FrontendMessages.naming(start(CLOSE, Recipient.CLIENT_ON_ERROR, observer), CLOSE, STATEMENT, name);
    }

    public void changing(String name) {
        if (name.isEmpty()) {
            unnamedVersion++;
        }
    }

    /** Makes the server fail at this point, as it would for any error, without telling the client. */
    public void provokeError(ReplyObserver observer) {
        describe(scratchName + "_outdated", Recipient.POOLER, observer);
    }

    public void sync(Recipient recipient, @Nullable ReplyObserver observer) {
        Frames.write(start(SYNC, recipient, observer), SYNC);
    }

    public void flush() {
        Frames.write(link.out(), FLUSH);
    }

    private ByteBuf start(byte type, Recipient recipient, @Nullable ReplyObserver observer) {
        expect(type, recipient, observer);
        return link.out();
    }
}
