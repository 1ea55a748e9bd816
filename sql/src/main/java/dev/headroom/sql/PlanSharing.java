package dev.headroom.sql;

import static java.util.stream.Collectors.joining;

import dev.headroom.sql.Template.Role;
import dev.headroom.sql.Template.Use;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The terms on which one plan may serve every filling of a {@link Template}. There are such terms only where no value could choose
 * a better plan: for an INSERT of one row, and where the values choose rows by a unique key and no other index could serve them.
 *
 * @param bounds for each parameter
 * @param inferred PostgreSQL chose some value's type by its column, so the witness has to be described before each run
 * @param small a table is so small that the plan may scan it, which stops being right if it grows
 */
public record PlanSharing(List<ValueBound> bounds, boolean inferred, boolean small) {
    /**
     * Takes the names of tables, and has a row for each and for each of their indexes. It runs under a client's search path.
     *
     * <p>A plan is not made again when a new table comes to hide the one that it uses, so a table must be in the first schema of
     * the path. A policy or a default could call a function that is falsely immutable, whose value the plan would keep.
     */
    public static final String QUESTION = """
            SELECT c.oid::pg_catalog.text, fact.* FROM pg_catalog.unnest(pg_catalog.string_to_array($1, ';')) AS name,
            LATERAL (SELECT * FROM pg_catalog.pg_class WHERE oid = pg_catalog.to_regclass(name)::pg_catalog.oid OFFSET 0) AS c,
            LATERAL (SELECT 'table', pg_catalog.concat(
            relkind = 'r' AND NOT (relhassubclass OR relhasrules OR relrowsecurity OR relpersistence = 't') AND NOT EXISTS (
            SELECT FROM pg_catalog.pg_attrdef a, LATERAL (SELECT refobjid FROM pg_catalog.pg_depend
            WHERE classid = 'pg_catalog.pg_attrdef'::pg_catalog.regclass::pg_catalog.oid AND objid = a.oid
            AND refclassid = 'pg_catalog.pg_proc'::pg_catalog.regclass::pg_catalog.oid OFFSET 0) AS used
            WHERE adrelid = c.oid AND (SELECT provolatile = 'i' FROM pg_catalog.pg_proc WHERE oid = refobjid) OFFSET 0),
            (SELECT nspname = pg_catalog.current_schema() FROM pg_catalog.pg_namespace WHERE oid = relnamespace)),
            relpages::pg_catalog.text, reltuples::pg_catalog.text
            UNION ALL SELECT 'index', pg_catalog.concat(indisunique AND indisvalid, indpred IS NULL AND indexprs IS NULL),
            indnkeyatts::pg_catalog.text, pg_catalog.concat(indkey) FROM pg_catalog.pg_index WHERE indrelid = c.oid) AS fact""".replace(" = ", " OPERATOR(pg_catalog.=) ");

    /** By PostgreSQL's default costs, a look-up by key beats any scan that costs about half of this. */
    private static final int SMALL_SCAN_COST = 16;

    private static final double COST_OF_ROW = 0.0125;
    private static final long FIRST_USER_OBJECT = 16_384;

    /** One column of a RowDescription. */
    public record Column(long table, int number, int type, int modifier) {}

    private record Index(Set<Integer> key, boolean unique, boolean plain) {}

    /** The parameter of {@link #QUESTION}. */
    public static String tablesOf(Template template) {
        return template.tables.stream().map(Template.Table::name).collect(joining(";"));
    }

    /**
     * Null if there are no such terms.
     *
     * @param types those that the server gave the template's parameters
     * @param witness the columns of its witness
     * @param facts the answer to {@link #QUESTION}
     */
    public static @Nullable PlanSharing of(
            Template template, int[] types, List<Column> witness, List<List<@Nullable String>> facts) {
        boolean small = false;
        for (int i = 0; i < template.tables.size(); i++) {
            long oid = witness.get(i).table;
            List<List<@Nullable String>> table = rowsOf(facts, oid, "table");
            String flags = table.isEmpty() ? "" : String.valueOf(table.get(0).get(2));
            if (oid < FIRST_USER_OBJECT
                    || !flags.startsWith(template.tables.get(i).qualified() ? "t" : "tt")) {
                return null;
            }
            int pages = Integer.parseInt(String.valueOf(table.get(0).get(3)));
            double rows = Double.parseDouble(String.valueOf(table.get(0).get(4)));
            small |= pages + COST_OF_ROW * rows < SMALL_SCAN_COST && !template.inserts;
        }
        List<ValueBound> bounds = new ArrayList<>(Collections.nCopies(types.length, ValueBound.ANY));
        int[] declared = template.types();
        boolean inferred = false;
        for (Use use : template.uses) {
            boolean infers = use.parameter() >= declared.length
                    || declared[use.parameter()] == TypeIds.UNSPECIFIED
                    || declared[use.parameter()] == TypeIds.UNKNOWN;
            ValueBound bound = use.column() < witness.size()
                    ? boundOf(use, types[use.parameter()], infers, witness.get(use.column()))
                    : null;
            if (bound == null) {
                return null;
            }
            bounds.set(use.parameter(), bound);
            inferred |= infers;
        }
        return template.inserts || choosesByKey(template, witness, facts)
                ? new PlanSharing(List.copyOf(bounds), inferred, small)
                : null;
    }

    private static @Nullable ValueBound boundOf(Use use, int type, boolean inferred, Column column) {
        if (column.number <= 0 || (use.cast() != 0 && type != use.cast() && !ValueBound.widens(type, use.cast()))) {
            return null;
        }
        return use.role() == Role.ASSIGNED
                ? ValueBound.of(
                        use.cast() == 0 ? type : use.cast(), inferred && use.cast() == 0, column.type, column.modifier)
                : ValueBound.ANY;
    }

    private static boolean choosesByKey(Template template, List<Column> witness, List<List<@Nullable String>> facts) {
        Set<Integer> chosen = new HashSet<>();
        long table = 0;
        for (Use use : template.uses) {
            if (use.role() == Role.CONDITION) {
                table = witness.get(use.column()).table;
                chosen.add(witness.get(use.column()).number);
            }
        }
        List<Index> indexes =
                rowsOf(facts, table, "index").stream().map(PlanSharing::indexOf).toList();
        boolean mayFilter = template.tables.size() == 1 && indexes.stream().allMatch(Index::plain);
        return indexes.stream()
                .filter(key ->
                        key.unique && key.plain && chosen.containsAll(key.key) && (mayFilter || key.key.equals(chosen)))
                .anyMatch(key -> indexes.stream()
                        .allMatch(other -> Collections.disjoint(other.key, chosen) || other.key.containsAll(key.key)));
    }

    private static Index indexOf(List<@Nullable String> row) {
        String flags = String.valueOf(row.get(2));
        Set<Integer> key = new HashSet<>();
        Arrays.stream(String.valueOf(row.get(4)).split(" ", -1))
                .limit(Integer.parseInt(String.valueOf(row.get(3))))
                .forEach(number -> key.add(Integer.valueOf(number)));
        return new Index(key, flags.startsWith("t"), flags.endsWith("t"));
    }

    private static List<List<@Nullable String>> rowsOf(List<List<@Nullable String>> facts, long table, String kind) {
        return facts.stream()
                .filter(row -> Long.toString(table).equals(row.get(0)) && kind.equals(row.get(1)))
                .toList();
    }
}
