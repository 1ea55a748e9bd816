package dev.headroom.proxy.session;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.headroom.core.queries.TagReader;
import dev.headroom.core.queries.Tags;
import dev.headroom.proxy.io.ClientMemory.SharedText;
import dev.headroom.proxy.io.Digest;
import dev.headroom.proxy.io.MemoryUse;
import dev.headroom.proxy.server.Interned;
import dev.headroom.sql.Analysis;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A prepared statement as its client knows it, with all that is needed to make it again on any backend. */
final class ClientStatement {
    /** The constants of other statements are worked out when they run, and only their bytes are read before. */
    private static final Pattern CONSTANT = Pattern.compile("'|\\$\\D");

    private static final Pattern MOMENT = Pattern.compile("(?i)\\b(?:now(?!\\s*\\()|today|tomorrow|yesterday)\\b");
    private static final Pattern AMBIGUOUS_BYTE = Pattern.compile("[\\\\\\x80-\\xff]");

    private static final int OWN_BYTES = 200;
    private static final int SHARED_BYTES = 200;

    /** Smaller analyses are as a rule cached, and so shared. */
    private static final int SHARED_ANALYSIS_BYTES = 8192;

    private final Analysis analysis;
    private final long analysisBytes;
    private final int textLength;
    private final boolean fromSql;
    private byte[] definition;
    private @Nullable Digest digest;
    private @Nullable StatementKey key;
    private @Nullable Object keyedFor;
    private @Nullable StatementDescription description;
    private @Nullable ParseSettings reading;
    private boolean readingFixed;
    private @Nullable Tags tags;

    /**
     * @param definition a Parse's text, its zero and its parameter types
     * @param fromSql the text is a PREPARE statement, which has to be run
     */
    ClientStatement(byte[] definition, int textLength, Analysis analysis, boolean fromSql) {
        this.definition = definition;
        this.textLength = textLength;
        this.analysis = analysis;
        analysisBytes = analysis.bytes();
        this.fromSql = fromSql;
    }

    Analysis analysis() {
        return analysis;
    }

    boolean isFromSql() {
        return fromSql;
    }

    String text() {
        return new String(definition, 0, textLength, ISO_8859_1);
    }

    /** How much of its {@link #definition} is text. */
    int textLength() {
        return textLength;
    }

    Tags tags(TagReader reader, TagReader.Tokens tokens) {
        if (tags == null) {
            tags = reader.read(definition, textLength, tokens);
        }
        return tags;
    }

    boolean declaresNoParameters() {
        return definition.length == textLength + 1 + Short.BYTES
                && definition[textLength + 1] == 0
                && definition[textLength + 2] == 0;
    }

    /** Roughly the memory that it takes beside {@link #sharedBytes}. */
    long ownBytes() {
        return OWN_BYTES + (analysisBytes > SHARED_ANALYSIS_BYTES ? analysisBytes : 0);
    }

    /** Roughly the memory that it has in common with others of the same text. */
    long sharedBytes() {
        return SHARED_BYTES + definition.length + Math.min(analysisBytes, SHARED_ANALYSIS_BYTES);
    }

    void share(MemoryUse memoryUse) {
        SharedText text = memoryUse.share(digest(), definition, sharedBytes());
        definition = text.bytes;
        digest = text.digest;
    }

    Digest digest() {
        if (digest == null) {
            digest = Digest.of(definition);
        }
        return digest;
    }

    int size() {
        return definition.length;
    }

    /** With the parameter types that PostgreSQL chose the first time, if those are known. */
    byte[] definition() {
        if (description == null) {
            return definition;
        }
        byte[] types = description.parameters().getBytes(ISO_8859_1);
        byte[] typed = Arrays.copyOf(definition, textLength + 1 + types.length);
        System.arraycopy(types, 0, typed, textLength + 1, types.length);
        return typed;
    }

    StatementKey key(SessionSettings settings) {
        if (key == null || keyedFor != settings.parsing()) {
            keyedFor = settings.parsing();
            Object sharedBy = reading == null ? keyedFor : Interned.of(List.of(keyedFor, reading));
            key = new StatementKey(digest(), dependsOnTheMoment() ? new Object() : sharedBy);
        }
        return key;
    }

    /** PostgreSQL reads a constant such as 'today' when it prepares, so another client's copy would be out of date. */
    private boolean dependsOnTheMoment() {
        String text = text();
        return CONSTANT.matcher(text).find() && MOMENT.matcher(text).find();
    }

    /** Null if that is whatever its client has now, or makes no difference. */
    @Nullable
    ParseSettings reading() {
        return reading;
    }

    /** The first stands for good. */
    void fixReading(ParseSettings current) {
        if (readingFixed) {
            return;
        }
        readingFixed = true;
        String text = text();
        if (AMBIGUOUS_BYTE.matcher(text).find()
                || ((analysis.isFixedWhenPrepared() || fromSql)
                        && CONSTANT.matcher(text).find())) {
            reading = current;
            key = null;
        }
    }

    /** Null until a backend has described it. */
    @Nullable
    StatementDescription description() {
        return description;
    }

    /** The first description stands for good. */
    void described(StatementDescription first) {
        if (description == null) {
            description = first;
        }
    }

    /** Whether another backend could give it other result columns than its client expects. */
    boolean hasFixedColumns() {
        return description != null && description.columns() != null;
    }
}
