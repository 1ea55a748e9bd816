package dev.headroom.sql;

import dev.headroom.sql.Lexer.Token;
import dev.headroom.sql.Template.Hole;
import dev.headroom.sql.Template.Role;
import dev.headroom.sql.Template.Table;
import dev.headroom.sql.Template.Use;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Makes a {@link Template} of a plain statement:
 *
 * <pre>
 * SELECT ... FROM table [JOIN table ON ...] WHERE conditions ...
 * UPDATE table SET column = ..., ... WHERE conditions [RETURNING ...]
 * DELETE FROM table WHERE conditions [RETURNING ...]
 * INSERT INTO table [(columns)] VALUES (...) [RETURNING ...]
 * </pre>
 *
 * <p>A value becomes a hole only where it stands alone beside a column, so that the planner has nothing to fold it with and
 * nothing reads it as a position or a modifier. Any other number stays in the text. Any other string or parameter rules the
 * statement out, as a subquery does, or a function that is not listed here: its value could be folded into the plan.
 */
final class TemplateReader {
    private static final Set<String> RULED_OUT =
            words("select with union intersect except table lateral natural using into"
                    + " tablesample between case conflict current only overriding");

    /** What may come before a parenthesis. */
    private static final Set<String> CALLABLE =
            words("in and or not on where distinct count sum min max avg coalesce nullif"
                    + " greatest least now lower upper length gen_random_uuid");

    private static final Set<String> JOINING = words("join inner left outer");
    private static final Set<String> AFTER_CONDITIONS =
            words("group order limit offset for fetch having window returning");

    /** None of these is an alias or a column, unless it is quoted. */
    private static final Set<String> NO_NAME =
            words("join inner left right full cross on where set values from as not null"
                    + " true false default group order limit offset for fetch having window returning");

    private static final Map<String, Integer> CASTS = Map.ofEntries(
            Map.entry("boolean", TypeIds.BOOL),
            Map.entry("integer", TypeIds.INT4),
            Map.entry("bigint", TypeIds.INT8),
            Map.entry("text", TypeIds.TEXT),
            Map.entry("varchar", TypeIds.VARCHAR),
            Map.entry("date", TypeIds.DATE),
            Map.entry("timestamp", TypeIds.TIMESTAMP),
            Map.entry("timestamptz", TypeIds.TIMESTAMPTZ),
            Map.entry("uuid", TypeIds.UUID),
            Map.entry("jsonb", TypeIds.JSONB));

    /** @param word an unquoted word in lower case, or a symbol, or else empty */
    private record Item(Token token, int start, int end, String word, String name, int depth) {}

    private final byte[] sql;
    private final int length;
    private final int[] declaredTypes;
    private final Lexer lexer;
    private final List<Item> items = new ArrayList<>();

    /** The items that the grammar has accounted for, and that need not pass {@link #isHarmless}. */
    private final BitSet understood = new BitSet();

    private final List<byte[]> pieces = new ArrayList<>();
    private final List<Hole> holes = new ArrayList<>();
    private final List<Use> uses = new ArrayList<>();
    private final Set<Integer> parameters = new HashSet<>();
    private final List<Table> tables = new ArrayList<>();
    private final List<String> qualifiers = new ArrayList<>();
    private final List<String> columns = new ArrayList<>();

    /** The first and last item of each column in a condition. */
    private final List<int[]> conditionColumns = new ArrayList<>();

    private boolean hasParameters;
    private boolean hasList;
    private int pieceStart;

    TemplateReader(byte[] sql, int length, int[] declaredTypes) {
        this.sql = sql;
        this.length = length;
        this.declaredTypes = declaredTypes;
        lexer = new Lexer().over(sql, length, Dialect.STANDARD);
    }

    private static Set<String> words(String list) {
        return Set.of(list.split(" ", -1));
    }

    @Nullable
    Template read() {
        if (!split() || (declaredTypes.length > 0 && !hasParameters)) {
            return null;
        }
        understood.set(0);
        boolean plain = switch (word(0)) {
            case "select" -> select();
            case "update" -> update();
            case "delete" -> is(1, "from") && conditions(table(2)) > 0;
            case "insert" -> insert();
            default -> false;
        };
        pieces.add(Arrays.copyOfRange(sql, pieceStart, length));
        for (int i = 0; plain && i < items.size(); i++) {
            plain = understood.get(i) || isHarmless(i);
        }
        if (!plain || uses.size() > Template.MAX_VALUES || !pieces.stream().allMatch(TemplateReader::isAscii)) {
            return null;
        }
        return new Template(pieces, holes, declaredTypes, uses, tables, is(0, "insert"), witness());
    }

    private boolean split() {
        int depth = 0;
        while (!lexer.endsStatement()) {
            Token token = lexer.token();
            String text = lexer.text();
            depth -= lexer.is(')') || lexer.is(']') ? 1 : 0;
            String name = lexer.isName() ? lexer.name() : "";
            String word = token == Token.WORD ? name : token == Token.SYMBOL ? text : "";
            items.add(new Item(token, lexer.start(), lexer.start() + text.length(), word, name, depth));
            depth += lexer.is('(') || lexer.is('[') ? 1 : 0;
            hasParameters |= token == Token.PARAMETER;
            // The server has a notice for a name that it cuts short.
            if (token == Token.UNICODE_NAME
                    || depth < 0
                    || (lexer.isName() && (text.length() > Sql.MAX_NAME || text.contains(";")))) {
                return false;
            }
            lexer.next();
        }
        lexer.accept(';');
        return depth == 0 && lexer.token() == Token.END;
    }

    private boolean isHarmless(int at) {
        Item item = items.get(at);
        if (item.token == Token.STRING || item.token == Token.PARAMETER) {
            return false;
        }
        boolean field = is(at - 1, ".");
        if (!item.name.isEmpty() && is(at + 1, "(")) {
            return CALLABLE.contains(item.word) && !field;
        }
        return field || !RULED_OUT.contains(item.word);
    }

    private static boolean isAscii(byte[] piece) {
        for (byte b : piece) {
            if (b <= 0) {
                return false;
            }
        }
        return true;
    }

    // Statements. A method that takes a place returns the one after what it has read, or 0 if that is not plain.

    private boolean select() {
        int from = find(1, Set.of("from"));
        int at = table(from + 1);
        while (at > 0 && JOINING.contains(word(at))) {
            at = is(at, "join") ? joinCondition(table(at + 1)) : at + 1;
        }
        int end = conditions(at);
        if (end == 0 || (tables.size() > 1 && !isAnchored(from, end))) {
            return false;
        }
        for (int i = end; i < items.size() && tables.size() == 1; i++) {
            boolean alone = i + 2 == items.size() || AFTER_CONDITIONS.contains(word(i + 2));
            if ((is(i, "limit") || is(i, "offset")) && alone && items.get(i + 1).token == Token.PARAMETER) {
                takeParameter(i + 1);
            }
        }
        return true;
    }

    private int joinCondition(int at) {
        return at > 0 && is(at, "on")
                ? find(at, Set.of("join", "inner", "left", "right", "full", "cross", "where", ","))
                : 0;
    }

    /**
     * Whether the values choose a row of one table, and the planner cannot carry them over to another table's column, whose
     * statistics it would then consult.
     */
    private boolean isAnchored(int from, int end) {
        for (int[] column : conditionColumns) {
            String qualifier = items.get(column[0]).name;
            String name = items.get(column[1]).name;
            if (column[1] != column[0] + 2
                    || !qualifier.equals(items.get(conditionColumns.get(0)[0]).name)) {
                return false;
            }
            for (int i = from; i < end; i++) {
                boolean anothers = is(i - 1, ".") && !items.get(i - 2).name.equals(qualifier);
                if (i != column[1] && items.get(i).name.equals(name) && !anothers) {
                    return false;
                }
            }
        }
        return !hasList;
    }

    private boolean update() {
        int at = table(1);
        if (at == 0 || !is(at, "set")) {
            return false;
        }
        do {
            int end = find(at + 1, Set.of(",", "where", "from"));
            if (!isName(at + 1) || !is(at + 2, "=")) {
                return false;
            }
            assignment(at + 1, at + 3, end);
            at = end;
        } while (is(at, ","));
        return conditions(at) > 0;
    }

    private void assignment(int target, int from, int end) {
        if (isValue(from, end)) {
            takeValue(from, end, Role.ASSIGNED, addColumn(qualifiers.get(0) + "." + text(target, target)));
            return;
        }
        // ORMs count up with COALESCE(column, 0) + 1.
        boolean coalesced = is(from, "coalesce") && is(from + 1, "(");
        int first = coalesced ? from + 2 : from;
        int after = endOfColumn(first);
        boolean closed = is(after, ",") && isNumber(after + 1) && is(after + 2, ")");
        int sign = coalesced ? after + 3 : after;
        // A space after the sign keeps a negative value from making a comment of it.
        if (after > first
                && (closed || !coalesced)
                && (is(sign, "+") || is(sign, "-"))
                && isValue(sign + 1, end)
                && items.get(sign + 1).token != Token.STRING
                && items.get(sign).end < items.get(sign + 1).start) {
            takeValue(sign + 1, end, Role.OPERAND, addColumn(text(first, after - 1)));
        }
    }

    private boolean insert() {
        understood.set(1);
        int at = is(1, "into") ? table(2) : 0;
        if (at == 0) {
            return false;
        }
        understood.set(at - 1);
        List<String> targets = new ArrayList<>();
        if (is(at, "(")) {
            do {
                if (!isName(at + 1)) {
                    return false;
                }
                targets.add(qualifiers.get(0) + "." + text(at + 1, at + 1));
                at += 2;
            } while (is(at, ","));
            at = is(at, ")") ? at + 1 : 0;
        }
        if (at == 0 || !is(at, "values") || !is(at + 1, "(")) {
            return false;
        }
        understood.set(at++);
        int first = targets.isEmpty() ? addColumn(qualifiers.get(0) + ".*") : 0;
        for (int number = 0; !is(at, ")"); number++) {
            int end = endOfElement(at + 1, 1);
            if (isValue(at + 1, end) && (targets.isEmpty() || number < targets.size())) {
                takeValue(
                        at + 1,
                        end,
                        Role.ASSIGNED,
                        targets.isEmpty() ? first + number : addColumn(targets.get(number)));
            }
            at = is(end, ",") || is(end, ")") ? end : -1;
            if (at < 0) {
                return false;
            }
        }
        return at + 1 == items.size() || is(at + 1, "returning");
    }

    private int table(int at) {
        if (!isName(at)) {
            return 0;
        }
        boolean qualified = is(at + 1, ".") && isName(at + 2);
        int last = qualified ? at + 2 : at;
        int alias = is(last + 1, "as") ? last + 2 : last + 1;
        int end = isName(alias) ? alias : last;
        tables.add(new Table(text(at, last), qualified));
        qualifiers.add(text(end, end));
        return end + 1;
    }

    // Conditions.

    private int conditions(int at) {
        if (at == 0 || !is(at, "where")) {
            return 0;
        }
        int end = find(at, AFTER_CONDITIONS);
        conjunction(at + 1, end, 0);
        return conditionColumns.isEmpty() ? 0 : end;
    }

    private void conjunction(int from, int end, int depth) {
        for (int i = from; i < end; i++) {
            if (is(i, "or") && items.get(i).depth == depth) {
                return;
            }
        }
        int start = from;
        for (int i = from; i <= end; i++) {
            if (i == end || (is(i, "and") && items.get(i).depth == depth && !is(i - 1, "."))) {
                condition(start, i, depth);
                start = i + 1;
            }
        }
    }

    private void condition(int from, int end, int depth) {
        if (isParenthesized(from, end)) {
            conjunction(from + 1, end - 1, depth + 1);
            return;
        }
        int after = endOfColumn(from);
        boolean list = after > from && is(after, "in") && isParenthesized(after + 1, end);
        List<int[]> values = new ArrayList<>();
        if (list) {
            for (int at = after + 1; at < end - 1; at = values.get(values.size() - 1)[1]) {
                values.add(new int[] {at + 1, endOfElement(at + 1, depth + 1)});
            }
        } else if (after > from && is(after, "=")) {
            values.add(new int[] {after + 1, end});
        }
        if (!values.isEmpty() && values.stream().allMatch(value -> isValue(value[0], value[1]))) {
            hasList |= list;
            conditionColumns.add(new int[] {from, after - 1});
            int column = addColumn(text(from, after - 1));
            values.forEach(value -> takeValue(value[0], value[1], Role.CONDITION, column));
        }
    }

    private boolean isParenthesized(int from, int end) {
        if (!is(from, "(")) {
            return false;
        }
        int close = from + 1;
        while (close < items.size() && items.get(close).depth > items.get(from).depth) {
            close++;
        }
        return close == end - 1;
    }

    // Values.

    /** Whether these items are one constant or parameter, with at most a cast. */
    private boolean isValue(int from, int end) {
        if (from >= end || end > items.size()) {
            return false;
        }
        Item first = items.get(from);
        int last = castOf(from, end) == 0 ? end - 1 : from;
        if (first.token == Token.PARAMETER || hasParameters) {
            return first.token == Token.PARAMETER && last == from;
        }
        int valueEnd = items.get(last).end;
        // A word that touches a number would become part of a parameter's name.
        boolean touches = last + 1 < items.size()
                && items.get(last + 1).start == valueEnd
                && items.get(last + 1).token != Token.SYMBOL;
        return Template.endOfValue(sql, first.start, length) == valueEnd
                && Template.holeFor(sql, first.start, valueEnd) != null
                && !touches;
    }

    private int castOf(int from, int end) {
        return end == from + 4 && is(from + 1, ":") && is(from + 2, ":") && !isNumber(from)
                ? CASTS.getOrDefault(word(from + 3), 0)
                : 0;
    }

    private void takeValue(int from, int end, Role role, int column) {
        int cast = castOf(from, end);
        if (hasParameters) {
            uses.add(new Use(takeParameter(from), role, column, cast));
            return;
        }
        int start = items.get(from).start;
        int valueEnd = Template.endOfValue(sql, start, length);
        uses.add(new Use(holes.size(), role, column, cast));
        holes.add(Template.holeFor(sql, start, valueEnd));
        pieces.add(Arrays.copyOfRange(sql, pieceStart, start));
        pieceStart = valueEnd;
        understood.set(from);
    }

    /** One that is used twice is not understood the second time. */
    private int takeParameter(int at) {
        String digits = text(at, at).substring(1);
        int number = digits.length() > 3 ? 0 : Integer.parseInt(digits);
        understood.set(at, number >= 1 && number <= Template.MAX_VALUES && parameters.add(number));
        return number - 1;
    }

    private int addColumn(String reference) {
        columns.add(reference);
        return tables.size() + columns.size() - 1;
    }

    private String witness() {
        List<String> selected = new ArrayList<>();
        List<String> from = new ArrayList<>();
        for (int i = 0; i < tables.size(); i++) {
            selected.add(qualifiers.get(i) + ".ctid");
            from.add(tables.get(i).name() + " AS " + qualifiers.get(i));
        }
        selected.addAll(columns);
        return "SELECT " + String.join(", ", selected) + " FROM " + String.join(", ", from);
    }

    // Items.

    /** The next of these words outside parentheses, or the end. */
    private int find(int from, Set<String> words) {
        int at = from;
        while (at < items.size() && (items.get(at).depth > 0 || !words.contains(word(at)) || is(at - 1, "."))) {
            at++;
        }
        return at;
    }

    private int endOfElement(int from, int depth) {
        int at = from;
        while (at < items.size() && items.get(at).depth >= depth && !(is(at, ",") && items.get(at).depth == depth)) {
            at++;
        }
        return at;
    }

    /** It is the start if no column is named there. */
    private int endOfColumn(int at) {
        return !isName(at)
                ? at
                : is(at + 1, ".")
                                && at + 2 < items.size()
                                && !items.get(at + 2).name.isEmpty()
                        ? at + 3
                        : at + 1;
    }

    private boolean isName(int at) {
        return at < items.size() && !items.get(at).name.isEmpty() && !NO_NAME.contains(word(at));
    }

    private boolean isNumber(int at) {
        return at < items.size() && items.get(at).token == Token.NUMBER;
    }

    private boolean is(int at, String word) {
        return word(at).equals(word);
    }

    private String word(int at) {
        return at >= 0 && at < items.size() ? items.get(at).word : "";
    }

    private String text(int first, int last) {
        StringBuilder text = new StringBuilder();
        items.subList(first, last + 1).forEach(item -> text.append(lexer.text(item.start, item.end)));
        return text.toString();
    }
}
