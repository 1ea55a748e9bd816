package dev.headroom.proxy.plans;

import static dev.headroom.proxy.rig.Send.bind;
import static dev.headroom.proxy.rig.Send.describe;
import static dev.headroom.proxy.rig.Send.execute;
import static dev.headroom.proxy.rig.Send.join;
import static dev.headroom.proxy.rig.Send.parse;
import static dev.headroom.proxy.rig.Send.query;
import static dev.headroom.proxy.rig.Send.sync;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.proxy.rig.Seeds;
import dev.headroom.proxy.rig.Stage;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Statements with constants of every spelling, which fit their columns or do not. {@code -Dplans.rounds=N} makes a longer run. */
class GeneratedConstantsTest {
    private record Column(String name, String type, List<String> usual) {}

    private static final List<String> NUMBERS = List.of("1", "2", "3", "-4", "77");
    private static final List<String> TEXTS = List.of("'a'", "'it''s'", "'é'", "''");
    private static final List<Column> COLUMNS = List.of(
            new Column("small", "smallint", NUMBERS),
            new Column("whole", "int", NUMBERS),
            new Column("big", "bigint", List.of("1", "3000000000")),
            new Column("price", "numeric(5,2)", List.of("1.5", "2.25", "3")),
            new Column("ratio", "real", List.of("0.1", "2")),
            new Column("note", "text", TEXTS),
            new Column("code", "varchar(4)", TEXTS),
            new Column("padded", "char(4)", TEXTS),
            new Column("flag", "bool", List.of("'t'", "'no'")),
            new Column("moment", "timestamptz(0)", List.of("'2020-01-02 03:04:05.6+02'", "'2020-01-02'::timestamptz")),
            new Column("span", "interval hour", List.of("'1'", "'2 days'")),
            new Column("bits", "bit(2)", List.of("'01'")),
            new Column("doc", "jsonb", List.of("'{\"a\": 1}'", "'[]'::jsonb")),
            new Column("token", "uuid", List.of("'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'")),
            new Column("mood", "mood", List.of("'glad'", "'sad'")),
            new Column("positive", "positive", List.of("1", "'2'")),
            new Column("list", "int[]", List.of("'{1,2}'")));

    private static final List<String> ODD = List.of(
            "0",
            "-0",
            "007",
            "+5",
            "- 5",
            "--5\n6",
            "-(-5)",
            "32767",
            "32768",
            "-32768",
            "-32769",
            "2147483647",
            "2147483648",
            "-2147483648",
            "-2147483649",
            "999999999999999999",
            "9223372036854775807",
            "9223372036854775808",
            "-9223372036854775808",
            "1.0",
            "1.",
            ".5",
            "0.5",
            "-0.0",
            "999.994",
            "999.995",
            "99.999",
            "1e2",
            "1E-2",
            "1.5e400",
            "0x1F",
            "0b1",
            "1_000",
            "1" + "0".repeat(40),
            "0." + "0".repeat(60) + "1",
            "1+1",
            "1/0",
            "(1)",
            "1::bigint",
            "NULL",
            "TRUE",
            "DEFAULT",
            "'1'",
            "' 1 '",
            "'1.5'",
            "'1e9'",
            "'NaN'",
            "'abcd'",
            "'abcde'",
            "'abcd  '",
            "'éééé'",
            "'a\\b'",
            "E'a\\nb'",
            "U&'\\0061'",
            "N'a'",
            "B'01'",
            "'101'",
            "$$a$$",
            "'a'\n'b'",
            "'a' 'b'",
            "''''",
            "'$1'",
            "'--'",
            "'/*'",
            "'epoch'",
            "'2020-02-30'",
            "'x'::uuid",
            "'1'::integer",
            "'1'::text",
            "'2020-01-02'::date",
            "'{'",
            "'-1'",
            "date '2020-01-02'",
            "'a' COLLATE \"C\"",
            "'unended",
            "$1");

    private static final List<String> STATEMENTS = List.of(
            "SELECT id, @ FROM thing WHERE id = # ORDER BY 1 LIMIT 1",
            "SELECT t.@ FROM thing AS t WHERE (t.id = # AND t.@ = ?) /* a comment, 'quoted' = 1 */;",
            "select count(*) from thing where id in (#, #, #)",
            "SELECT 1 AS one FROM public.thing WHERE \"slug\"=? FOR UPDATE",
            "SELECT thing.@, label FROM thing JOIN kind ON kind.id = thing.kind WHERE thing.id = #",
            "UPDATE thing SET @ = ? WHERE id = #",
            "UPDATE thing SET @ = ? WHERE id = # RETURNING @",
            "UPDATE thing SET @ = COALESCE(@, 0) + ?, note = 'x' WHERE thing.id = # RETURNING @",
            "UPDATE thing SET whole = whole - # WHERE id=#",
            "INSERT INTO entry (@) VALUES (?)",
            "INSERT INTO entry (@, kind) VALUES (?, #) RETURNING id, @",
            "INSERT INTO kind VALUES (#, ?)",
            "DELETE FROM entry WHERE id = # RETURNING @");

    private static final int[] TYPES = {0, 0, 0, 20, 21, 23, 25, 1043, 1700};

    private static final Twins TWINS = new Twins(
            "CREATE TYPE mood AS ENUM ('glad', 'sad'); CREATE DOMAIN positive AS int CHECK (VALUE > 0)",
            "CREATE TABLE kind (id int PRIMARY KEY, label varchar(3)); INSERT INTO kind VALUES (1, 'one'), (2, 'two')",
            "CREATE TABLE thing (id bigint PRIMARY KEY, slug text UNIQUE, kind int DEFAULT 1, %s)"
                    .formatted(String.join(
                            ", ",
                            COLUMNS.stream()
                                    .map(column -> column.name + " " + column.type)
                                    .toList())),
            "CREATE TABLE entry (LIKE thing); ALTER TABLE entry ADD PRIMARY KEY (id), ALTER id ADD GENERATED ALWAYS AS IDENTITY,"
                    + " ADD FOREIGN KEY (kind) REFERENCES kind DEFERRABLE INITIALLY DEFERRED",
            "INSERT INTO thing (id, slug, whole) VALUES (1, 'a', 0), (2, 'it''s', 0), (3, 'é', 0)");

    @RegisterExtension
    final Stage stage = new Stage(TWINS.copy);

    private final Random random = new Random(Seeds.choose("plans.seed", "plans.rounds", 1));

    @Test
    void everyReplyIsThatOfADirectConnection() {
        TWINS.start(stage);
        int rounds = Integer.getInteger("plans.rounds", 120);

        for (int round = 0; round < rounds; round++) {
            Column column = pick(COLUMNS);
            String statement = pick(STATEMENTS).replace("@", column.name);
            int protocol = random.nextInt(4);
            int type = TYPES[random.nextInt(TYPES.length)];
            for (int transaction = 0; transaction < 9; transaction++) {
                boolean block = random.nextBoolean();
                run(block ? "BEGIN" : null);
                for (int i = 0; i < 2; i++) {
                    TWINS.same(request(statement, column, protocol, type, transaction > 3));
                }
                run(block ? "COMMIT" : null);
            }
        }

        TWINS.same("SELECT * FROM thing ORDER BY id; SELECT * FROM entry ORDER BY id; SELECT * FROM kind ORDER BY id");
        assertThat(TWINS.sharedRuns()).isGreaterThan(3L * rounds);
    }

    private static void run(String sql) {
        if (sql != null) {
            TWINS.same(sql);
        }
    }

    /** Protocols 0 and 1 are a Query, 2 is an unnamed Parse with constants, and 3 is one with parameters. */
    private byte[] request(String statement, Column column, int protocol, int type, boolean mayBeOdd) {
        StringBuilder sql = new StringBuilder();
        List<String> values = new ArrayList<>();
        List<Integer> types = new ArrayList<>();
        for (int i = 0; i < statement.length(); i++) {
            char c = statement.charAt(i);
            if (c != '#' && c != '?') {
                sql.append(c);
                continue;
            }
            String value = pick(mayBeOdd && random.nextInt(4) == 0 ? ODD : c == '#' ? NUMBERS : column.usual);
            values.add(value.equals("NULL") ? null : value.replaceAll("^'|'(::\\w+)?$", ""));
            types.add(c == '#' && type != 0 ? 23 : type);
            sql.append(protocol == 3 ? "$" + values.size() : value);
        }
        if (protocol < 2) {
            return query(sql.toString());
        }
        byte[] prepare = protocol == 2
                ? join(parse("", sql.toString()), bind(""))
                : join(
                        parse(
                                "",
                                sql.toString(),
                                types.stream().mapToInt(Integer::intValue).toArray()),
                        bind("", values.toArray(String[]::new)));
        return join(
                prepare,
                random.nextBoolean() ? describe('P', "") : new byte[0],
                execute("", random.nextInt(4) / 3),
                sync());
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
