package dev.headroom.sql;

import static dev.headroom.sql.Effect.ADVANCES_SEQUENCE;
import static dev.headroom.sql.Effect.CALLS_NEXTVAL;
import static dev.headroom.sql.Effect.DYNAMIC;
import static dev.headroom.sql.Effect.LISTS_STATEMENTS;
import static dev.headroom.sql.Effect.READS_SEQUENCE;
import static dev.headroom.sql.Effect.RELEASES;
import static dev.headroom.sql.Effect.TAKES_SESSION_LOCK;
import static dev.headroom.sql.Effect.UNKNOWN;
import static dev.headroom.sql.Effect.VOLATILE;
import static dev.headroom.sql.Effect.WRITES;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What the functions of PostgreSQL and of its bundled extensions do to a session, where the catalog cannot say. */
public final class Builtins {
    static final long SET_CONFIG = Lexer.hashOfWord("set_config");

    static final long PG_TEMP = Lexer.hashOfWord("pg_temp");

    static final long CURRENT_SETTING = Lexer.hashOfWord("current_setting");

    static final long CURRENT_SCHEMAS = Lexer.hashOfWord("current_schemas");

    /** Functions whose first argument is SQL that they run. */
    private static final Set<Long> RUN_SQL = Set.of(
            Lexer.hashOfWord("query_to_xml"),
            Lexer.hashOfWord("query_to_xml_and_xmlschema"),
            Lexer.hashOfWord("ts_stat"));

    /** What drivers call by FunctionCall. Descriptors of large objects end with the transaction. */
    private static final Set<Integer> LARGE_OBJECT_OIDS = Set.of(
            715, 764, 765, 767, 952, 953, 954, 955, 956, 957, 958, 964, 1004, 3170, 3171, 3172, 3457, 3458, 3459, 3460);

    private static final Map<Long, Effects> CALLS = new HashMap<>();
    private static final Map<Long, Effects> NAMES = new HashMap<>();

    static {
        calls(
                Effects.of(WRITES, TAKES_SESSION_LOCK),
                "pg_advisory_lock pg_advisory_lock_shared pg_try_advisory_lock pg_try_advisory_lock_shared");
        calls(Effects.of(WRITES, RELEASES), "pg_advisory_unlock pg_advisory_unlock_shared pg_advisory_unlock_all");
        calls(Effects.of(WRITES, CALLS_NEXTVAL, ADVANCES_SEQUENCE), "nextval setval autoinc");
        calls(Effects.of(WRITES, READS_SEQUENCE), "currval lastval");
        calls(
                Effects.of(WRITES),
                "pg_notify pg_advisory_xact_lock pg_advisory_xact_lock_shared pg_try_advisory_xact_lock"
                        + " pg_try_advisory_xact_lock_shared txid_current pg_current_xact_id pg_logical_emit_message"
                        + " lo_creat lo_create lo_import lo_from_bytea lo_put lo_unlink lowrite dblink_exec"
                        + " pg_restore_relation_stats pg_restore_attribute_stats pg_clear_relation_stats"
                        + " pg_clear_attribute_stats");
        calls(
                Effects.of(WRITES, UNKNOWN),
                "setseed dblink_connect dblink_connect_u pg_backup_start pg_start_backup set_user set_user_u"
                        + " pg_replication_origin_session_setup pg_create_logical_replication_slot"
                        + " pg_create_physical_replication_slot pg_copy_logical_replication_slot"
                        + " pg_copy_physical_replication_slot isn_weak sepgsql_setcon");
        calls(
                Effects.of(VOLATILE, DYNAMIC),
                "table_to_xml table_to_xml_and_xmlschema schema_to_xml schema_to_xml_and_xmlschema database_to_xml"
                        + " database_to_xml_and_xmlschema ts_rewrite crosstab crosstab2 crosstab3 crosstab4 connectby xpath_table");
        calls(Effects.of(VOLATILE), "pg_listening_channels pg_show_all_settings pg_cursor statement_timestamp");
        calls(Effects.of(VOLATILE, Effect.READS_QUERY_TEXT), "current_query pg_backend_pid");
        calls(Effects.of(Effect.READS_TRANSACTION), "now transaction_timestamp age pg_stat_get_activity");
        for (String name :
                List.of("current_timestamp", "current_date", "current_time", "localtimestamp", "localtime")) {
            CALLS.put(Lexer.hashOfWord(name), Effects.of(Effect.READS_TRANSACTION));
            NAMES.put(Lexer.hashOfWord(name), Effects.of(Effect.READS_TRANSACTION));
        }
        calls(Effects.ofReading(Effects.TEMPORARY_SCHEMA), "pg_my_temp_schema");
        // In a batch they would show that the transaction is read-only, and that a Query has become a portal.
        NAMES.put(Lexer.hashOfWord("pg_cursors"), Effects.of(VOLATILE));
        NAMES.put(Lexer.hashOfWord("pg_settings"), Effects.of(VOLATILE));
        calls(Effects.of(LISTS_STATEMENTS), "pg_prepared_statement");
        calls(Effects.ofSetting("pg_trgm.similarity_threshold", false), "set_limit");
        NAMES.put(Lexer.hashOfWord("pg_prepared_statements"), Effects.of(LISTS_STATEMENTS));
        NAMES.put(PG_TEMP, Effects.of(Effect.CREATES_TEMPORARY));
    }

    private Builtins() {}

    /** The effects of a FunctionCall message. */
    public static Effects ofFunctionCall(int oid) {
        return LARGE_OBJECT_OIDS.contains(oid) ? Effects.of(WRITES) : Effects.of(WRITES, UNKNOWN);
    }

    static Effects of(long name, boolean called) {
        Effects effects = (called ? CALLS : NAMES).get(name);
        return effects == null ? Effects.NONE : effects;
    }

    /** Whether a relation or a called function of this name may tell about the server that is asked, and not about the data. */
    public static boolean isAboutServer(String name, boolean called) {
        return name.startsWith("pg_")
                || (called
                        && (name.startsWith("txid_")
                                || name.startsWith("inet_server_")
                                || name.startsWith("inet_client_")
                                || name.equals("version")
                                || name.equals("mxid_age")));
    }

    static boolean runsSql(long name) {
        return RUN_SQL.contains(name);
    }

    private static void calls(Effects effects, String names) {
        for (String name : names.split(" ", -1)) {
            CALLS.put(Lexer.hashOfWord(name), effects);
        }
    }
}
