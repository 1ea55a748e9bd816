package dev.headroom.sql;

import org.jspecify.annotations.Nullable;

/** A statement that a pooler has to follow as it runs, and not only look into afterwards. Names are raw. */
public sealed interface Command {
    /**
     * A RESET, or a SET to the default.
     *
     * @param name null for all
     * @param local it lasts only until the transaction ends
     * @param end where the statement ends in the text
     * @param position how many SET and RESET statements come before it
     */
    record Reset(@Nullable String name, boolean local, int end, int position) implements Command {}

    /** Carries the whole statement, which can make the prepared statement again. */
    record Prepare(String name, String sql) implements Command {}

    /** The start is where its statement starts in the text, or 0 if that is the first. */
    record Execute(String name, int start) implements Command {}

    /** A null name stands for all. */
    record Deallocate(@Nullable String name) implements Command {}

    record DiscardAll() implements Command {}

    record CopyIn() implements Command {}

    /** Drops, renames or copies a database, which fails while anybody is connected to it. */
    record NeedsDatabase(String name) implements Command {}
}
