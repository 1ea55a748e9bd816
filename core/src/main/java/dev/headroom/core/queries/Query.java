package dev.headroom.core.queries;

import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** A statement without its constants. Two are equal if their ids are. */
public final class Query {
    /** Stands for every statement that is not valid SQL, in which a constant cannot be told from a name. */
    public static final Query INVALID = new Query(1, "(not valid SQL)");

    /** The protocol's own way to call a function, which drivers use for large objects. */
    public static final Query FUNCTION_CALL = new Query(2, "(function call)");

    /** Stands for a JDBC borrow that has yet to run anything, or that was refused. */
    public static final Query NONE_YET = new Query(3, "(no statement yet)");

    /** Stands for the statements of one request that are too many to tell apart. */
    public static final Query LONG_PIPELINE = new Query(4, "(the rest of a long pipeline)");

    private static final int OWN_BYTES = 64;

    private final long id;
    private final String text;

    /** Null once the server has accepted the text. A thread that has yet to see that only shows less. */
    private @Nullable AcceptedWords unproven;

    /** For a text of Headroom's own. A client's comes from {@link AcceptedWords#query}. */
    Query(long id, String text) {
        this(id, text, null);
    }

    Query(long id, String text, @Nullable AcceptedWords unproven) {
        this.id = id;
        this.text = text;
        this.unproven = unproven;
    }

    /** The same for the same text in every process. */
    public long id() {
        return id;
    }

    /** Until the server has run the statement, a word that it has not accepted elsewhere is a question mark. */
    public String text() {
        AcceptedWords words = unproven;
        return words == null ? text : words.hideOthers(text);
    }

    /** The server has run it without an error. */
    void accept() {
        AcceptedWords words = unproven;
        if (words != null) {
            words.addAll(text);
            unproven = null;
        }
    }

    boolean isAccepted() {
        return unproven == null;
    }

    /** The id as operators see and type it. */
    public String hexId() {
        return HexFormat.of().toHexDigits(id);
    }

    /** Roughly the memory that it takes. */
    public int bytes() {
        return OWN_BYTES + QueryTable.bytesOf(text);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Query query && id == query.id;
    }

    @Override
    public int hashCode() {
        return Long.hashCode(id);
    }

    @Override
    public String toString() {
        return text();
    }
}
