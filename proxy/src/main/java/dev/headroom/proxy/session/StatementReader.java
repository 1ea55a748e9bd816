package dev.headroom.proxy.session;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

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
        byte[] sql = (prepared != null ? prepared.text() : message.text()).getBytes(ISO_8859_1);
        QueryText text = QueryText.of(sql, sql.length, reported.dialect(), reported.charset());
        return text == null ? Query.INVALID : words.query(text.id(), text.text());
    }

    Tags tags(ClientMessage message, @Nullable ClientStatement prepared, ReportedParameters reported) {
        dialect = reported.dialect();
        if (prepared != null) {
            return prepared.tags(tags, this);
        }
        ByteBuf in = message.buffer();
        int start = message.textStart();
        int end = message.textEnd();
        if (!TagReader.mayBeTagged(in, start, end, ByteBuf::getByte)) {
            return Tags.NONE;
        }
        byte[] sql = end - start <= SCRATCH_SIZE ? scratch : new byte[end - start];
        in.getBytes(start, sql, 0, end - start);
        return tags.read(sql, end - start, this);
    }

    @Override
    public int endOfLast(byte[] sql, int length) {
        return QueryText.endOfLastToken(sql, length, dialect);
    }
}
