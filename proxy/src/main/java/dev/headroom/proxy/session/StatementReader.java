package dev.headroom.proxy.session;

import dev.headroom.core.queries.AcceptedWords;
import dev.headroom.core.queries.Query;
import dev.headroom.core.queries.TagReader;
import dev.headroom.core.queries.Tags;
import dev.headroom.proxy.server.ReportedParameters;
import dev.headroom.sql.Dialect;
import dev.headroom.sql.QueryText;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/**
 * Finds the {@link Query} and the {@link Tags} of a client's statement. It belongs to one loop. The text is that of a
 * prepared statement if one is given, and otherwise the message's own.
 */
final class StatementReader implements TagReader.Tokens {
    private static final int SCRATCH_SIZE = 16 * 1024;

    private final AcceptedWords words;
    private final TagReader tags = new TagReader();
    private final byte[] scratch = new byte[SCRATCH_SIZE];
    private Dialect dialect = Dialect.STANDARD;

    StatementReader(AcceptedWords words) {
        this.words = words;
    }

    Query query(ClientMessage message, @Nullable ClientStatement prepared, ReportedParameters reported) {
        byte[] sql = prepared != null ? prepared.definition() : copyOfText(message);
        int length = prepared != null ? prepared.textLength() : message.textEnd() - message.textStart();
        QueryText text = QueryText.of(sql, length, reported.dialect(), reported.charset());
        return text == null ? Query.INVALID : words.query(text.id(), text.text());
    }

    Tags tags(ClientMessage message, @Nullable ClientStatement prepared, ReportedParameters reported) {
        dialect = reported.dialect();
        if (prepared != null) {
            return prepared.tags(tags, this);
        }
        int start = message.textStart();
        int end = message.textEnd();
        return TagReader.mayBeTagged(message.buffer(), start, end, ByteBuf::getByte)
                ? tags.read(copyOfText(message), end - start, this)
                : Tags.NONE;
    }

    private byte[] copyOfText(ClientMessage message) {
        int length = message.textEnd() - message.textStart();
        byte[] sql = length <= SCRATCH_SIZE ? scratch : new byte[length];
        message.buffer().getBytes(message.textStart(), sql, 0, length);
        return sql;
    }

    @Override
    public int endOfLast(byte[] sql, int length) {
        return QueryText.endOfLastToken(sql, length, dialect);
    }
}
