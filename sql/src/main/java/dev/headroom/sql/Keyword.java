package dev.headroom.sql;

/** The words that the analysis looks for. */
enum Keyword {
    NONE,
    ABORT,
    ALL,
    ALTER,
    AS,
    AUTHORIZATION,
    BEGIN,
    CALL,
    CHARACTERISTICS,
    CLOSE,
    COMMENT,
    COMMIT,
    COMMITTED,
    CONSTRAINTS,
    COPY,
    CREATE,
    DATABASE,
    DEALLOCATE,
    DECLARE,
    DEFAULT,
    DELETE,
    DISCARD,
    DO,
    DROP,
    ELSE,
    END,
    EXECUTE,
    EXISTS,
    EXPLAIN,
    EXTENSION,
    FOR,
    FORMAT,
    FROM,
    FUNCTION,
    GLOBAL,
    GRANT,
    HOLD,
    IF,
    IMPORT,
    INSERT,
    INTO,
    ISOLATION,
    JOIN,
    LANGUAGE,
    LEVEL,
    LISTEN,
    LOAD,
    LOCAL,
    LOOP,
    MATERIALIZED,
    MERGE,
    NAME,
    NAMES,
    NOTHING,
    NOTIFY,
    NULL,
    ON,
    ONLY,
    OPTION,
    OR,
    PG_CATALOG,
    PG_SETTINGS,
    PLPGSQL,
    PREPARE,
    PREPARED,
    PROCEDURE,
    READ,
    RELEASE,
    REPEATABLE,
    REPLACE,
    RESET,
    REVOKE,
    ROLE,
    ROLLBACK,
    SAVEPOINT,
    SCHEMA,
    SELECT,
    SEQUENCES,
    SESSION,
    SET,
    SHARE,
    SHOW,
    START,
    STDIN,
    STDOUT,
    TABLE,
    TEMP,
    TEMPLATE,
    TEMPORARY,
    THEN,
    TIME,
    TO,
    TRANSACTION,
    TRUE,
    TRUNCATE,
    UNLISTEN,
    UPDATE,
    USER,
    USING,
    VALUES,
    WHERE,
    WITH,
    WORK,
    XML,
    ZONE;

    private static final int MASK = 511;
    private static final long[] HASHES = new long[MASK + 1];
    private static final Keyword[] TABLE_BY_HASH = new Keyword[MASK + 1];

    static {
        for (Keyword keyword : values()) {
            long hash = Lexer.hashOfWord(keyword.name());
            int slot = slot(hash);
            HASHES[slot] = hash;
            TABLE_BY_HASH[slot] = keyword;
        }
    }

    static Keyword of(long hash) {
        int slot = slot(hash);
        return HASHES[slot] == 0 ? NONE : TABLE_BY_HASH[slot];
    }

    boolean marksTemporary() {
        return this == TEMP || this == TEMPORARY || this == LOCAL || this == GLOBAL;
    }

    private static int slot(long hash) {
        int slot = (int) (hash >>> 40) & MASK;
        while (HASHES[slot] != 0 && HASHES[slot] != hash) {
            slot = (slot + 1) & MASK;
        }
        return slot;
    }
}
