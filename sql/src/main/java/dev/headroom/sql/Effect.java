package dev.headroom.sql;

/** Something that a statement may do besides returning rows. Each is a reason to look, not a fact. */
public enum Effect {
    /** Changes data or takes locks as a writer does. */
    WRITES,
    /** Running it twice could show, though it may write nothing. */
    VOLATILE,
    /** Leaves session state that can be neither listed nor moved. */
    UNKNOWN,
    /** Runs code that is known only in part, such as SQL that is put together at run time. The session is searched afterwards. */
    DYNAMIC,
    /** Something that it uses was changed meanwhile, so the version that ran may be one that nobody has read. */
    REPLACED,
    /** The backend read its catalog meanwhile, so code may have run that was removed again before anybody could see it. */
    CATALOG_WAS_READ,
    /** Runs a volatile function or procedure of the user's. */
    RUNS_ROUTINE,
    /** Runs a function whose code cannot be read, which is then the cause of an {@link #UNKNOWN}. */
    RUNS_OPAQUE,
    /** Runs an extension's script, which cannot be read. Some of what it may leave can be neither listed nor wiped. */
    RUNS_SCRIPT,
    CREATES_TEMPORARY,
    /** Makes an object that its words show to be temporary, and to outlast the transaction. */
    KEEPS_TEMPORARY,
    TAKES_SESSION_LOCK,
    HOLDS_CURSOR,
    /** Drops, unlocks or closes something. */
    RELEASES,
    LISTENS,
    /** Drops or replaces an object, so that the catalog no longer shows what it did. */
    DROPS,
    /** Changes what a name stands for. */
    DEFINES,
    /** Changes the settings that new sessions start with. */
    ALTERS_DEFAULTS,
    /** Calls nextval or setval, itself or by way of a default or a function. */
    CALLS_NEXTVAL,
    ADVANCES_SEQUENCE,
    READS_SEQUENCE,
    /** Changes, if only until the transaction ends, how the text of a statement is read. */
    CHANGES_PARSING,
    /** Changes, if only until the transaction ends, where a string in a statement ends. */
    CHANGES_LEXING,
    /** Changes, if only until the transaction ends, the schemas in which names are sought. */
    CHANGES_PATH,
    /** Does so with a value that neither its text nor its parameters show. */
    COMPUTES_PATH,
    /** Resets a setting at a place where the client's startup value cannot be put back at once. */
    RESETS_UNSEEN,
    /** Reads pg_prepared_statements. */
    LISTS_STATEMENTS,
    /** Asks for the text of the statement that its session is running. */
    READS_QUERY_TEXT,
    /** Its result depends on when its transaction began, as now() does. It leaves a read pure. */
    READS_TRANSACTION,
    /** A standby would refuse it or answer otherwise, as with an unlogged table. It leaves a read pure. */
    NEEDS_PRIMARY,
    OPENS_TRANSACTION,
    ROLLS_BACK;

    @SuppressWarnings("EnumOrdinal") // The bits never leave the process.
    long bit() {
        return 1L << ordinal();
    }
}
