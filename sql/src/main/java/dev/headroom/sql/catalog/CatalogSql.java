package dev.headroom.sql.catalog;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.headroom.sql.Sql;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;

/** The statements that ask about the catalog. Any role may run them. The first column of each row says what it is. */
final class CatalogSql {
    /** A longer one is not read, and its caller's session is searched afterwards instead. */
    static final int LONGEST_BODY = 512 * 1024;

    /** Whatever gives a name or an expression another meaning is read from one of these. */
    private static final List<String> WATCHED =
            List.of("pg_class", "pg_proc", "pg_type", "pg_operator", "pg_cast", "pg_constraint", "pg_namespace");

    /** The pages of each that the backend has read since it last reported its statistics. */
    private static final String PAGES_READ = WATCHED.stream()
            .map("pg_catalog.pg_stat_get_xact_blocks_fetched('pg_catalog.%s'::pg_catalog.regclass)"::formatted)
            .collect(joining(", ", "pg_catalog.concat_ws(' ', ", ", pg_catalog.current_setting('track_counts'))"));

    static final Call COUNT = new Call("SELECT 'pages', " + PAGES_READ + ", pg_catalog.pg_my_temp_schema()");

    /** Reads a page of each first, so that no count is zero and a report, which zeroes any or all of them, shows as a change. */
    static final Call MARK = new Call(WATCHED.stream()
            .map("(SELECT true FROM pg_catalog.%s WHERE ctid OPERATOR(pg_catalog.=) '(0,1)')"::formatted)
            .collect(joining(", ", "SELECT 'mark', " + PAGES_READ + " WHERE ARRAY[", "] IS NOT NULL")));

    /** A statement is planned again whenever the search path is another, so a look-up has a copy of its own. */
    static final Call MARK_AFTER_LOOKUP = new Call(MARK.sql() + ";");

    static final Call FORCE_REPORT = new Call("SELECT pg_catalog.pg_stat_force_next_flush()");

    /** Makes a report that is due happen now, where none can be forced. */
    static final Call ALLOW_REPORT = new Call("SELECT");

    /** A client's default of SERIALIZABLE DEFERRABLE could make it wait. */
    static final Call BEGIN = new Call("BEGIN ISOLATION LEVEL READ COMMITTED");

    /** From here on no object, time limit or planner setting of a client's has a say. */
    static final Call PLAIN_SETTINGS = new Call(List.of(
                    "statement_timeout=5s",
                    "search_path=pg_catalog, pg_temp",
                    "jit=off",
                    "plan_cache_mode=force_generic_plan",
                    "max_parallel_workers_per_gather=0",
                    "enable_seqscan=off",
                    "enable_bitmapscan=off",
                    "enable_indexscan=on")
            .stream()
            .map(setting -> "pg_catalog.set_config('" + setting.replace("=", "', '") + "', true)")
            .collect(joining(
                    ", ",
                    "SELECT 'path', " + Sql.hex("pg_catalog.current_setting('search_path')") + ", "
                            + Sql.hex("current_user") + ", ",
                    ", CASE WHEN pg_catalog.current_setting('transaction_timeout', true) OPERATOR(pg_catalog.<>) '0'"
                            + " THEN pg_catalog.set_config('transaction_timeout', '0', true) END")));

    static final Call SEQUENCES = new Call("SELECT 'sequences', count(*), max(seqcache) FROM pg_sequence");

    /** Being last, it also takes a time limit that ran out as the statement before it finished. */
    static final Call COMMIT = new Call("COMMIT");

    static final Call ROLLBACK = new Call("ROLLBACK");
    static final Call SAVEPOINT = new Call("SAVEPOINT headroom");
    static final List<Call> LEAVE_SAVEPOINT = List.of(new Call("ROLLBACK TO headroom"), new Call("RELEASE headroom"));

    private static final String RESOLVE = resource("resolve.sql").replace("FOR_REPLICAS", "false");
    private static final String RESOLVE_FOR_REPLICAS = resource("resolve.sql").replace("FOR_REPLICAS", "true");
    private static final String DESCRIBE = resource("describe.sql").replace("LONGEST_BODY", "" + LONGEST_BODY);
    private static final String DESCRIBE_SINCE_14 = DESCRIBE.replace("SQL_BODY", "prosqlbody::text");
    private static final String DESCRIBE_BEFORE_14 = DESCRIBE.replace("SQL_BODY", "''::text");

    private CatalogSql() {}

    static Call resolve(List<String> entries, boolean forReplicas) {
        return new Call(forReplicas ? RESOLVE_FOR_REPLICAS : RESOLVE, String.join(";", entries));
    }

    static Call describe(List<String> entries, int majorVersion) {
        return new Call(majorVersion >= 14 ? DESCRIBE_SINCE_14 : DESCRIBE_BEFORE_14, String.join(";", entries));
    }

    /** Without its comments and indentation, as it may reach the server's log. */
    private static String resource(String name) {
        try (InputStream in = requireNonNull(CatalogSql.class.getResourceAsStream(name))) {
            return new String(in.readAllBytes(), US_ASCII)
                    .lines()
                    .map(String::strip)
                    .filter(line -> !line.startsWith("--"))
                    .collect(joining("\n"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
