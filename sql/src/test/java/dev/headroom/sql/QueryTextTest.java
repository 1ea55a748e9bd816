package dev.headroom.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.HexFormat;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class QueryTextTest {
    private static QueryText of(String sql) {
        return of(sql, Dialect.STANDARD);
    }

    private static QueryText of(String sql, Dialect dialect) {
        byte[] bytes = sql.getBytes(UTF_8);
        return QueryText.of(bytes, bytes.length, dialect, UTF_8);
    }

    @ParameterizedTest
    @CsvSource(delimiterString = "=>", quoteCharacter = '`', textBlock = """
            SELECT * FROM t WHERE id = 7 AND name = 'x';           => SELECT * FROM t WHERE id = ? AND name = ?
            select a /* secret */ from t -- secret                 => select a from t
            SELECT 1 FROM t WHERE a IN (1, -2, NULL, $3)           => SELECT ? FROM t WHERE a IN (?)
            INSERT INTO t (a, b) VALUES (1, now()), (2, now()) RETURNING a => INSERT INTO t (a, b) VALUES (?, now()) RETURNING a
            SELECT ARRAY['a'::uuid, 'b'::uuid, 'c'::uuid]          => SELECT ARRAY[?::uuid]
            UPDATE t SET a = a + -5, b = b - 5, c = true WHERE d IS NULL => UPDATE t SET a = a + ?, b = b - ?, c = ? WHERE d IS NULL
            SELECT E'a\\'b', $x$ ' $x$, U&'d', x'1f', 1.5e3, 0x1F  => SELECT ?
            ALTER ROLE app PASSWORD 'secret'                       => ALTER ROLE app PASSWORD ?
            CREATE USER app WITH ENCRYPTED PASSWORD "secret" LOGIN => CREATE USER app WITH ENCRYPTED PASSWORD ? LOGIN
            ALTER USER app PASSWORD secret                         => ALTER USER app PASSWORD ?
            SELECT password FROM users                             => SELECT password FROM users
            SET LOCAL app.key TO secret, "secret"; SELECT a        => SET LOCAL app.key TO ?; SELECT a
            ALTER SYSTEM SET app.key = secret                      => ALTER SYSTEM SET app.key = ?
            CREATE FUNCTION f() RETURNS int AS $$ SELECT 42 $$ LANGUAGE sql => CREATE FUNCTION f() RETURNS int AS ? LANGUAGE sql
            RELEASE SAVEPOINT "s1403_x7"                           => RELEASE SAVEPOINT ?
            DECLARE "_curs_14_1" NO SCROLL CURSOR FOR SELECT a FROM t => DECLARE ? NO SCROLL CURSOR FOR SELECT a FROM t
            FETCH FORWARD 100 FROM "_curs_14_1"; CLOSE c1; CLOSE ALL => FETCH FORWARD ? FROM ?; CLOSE ?; CLOSE ALL
            DEALLOCATE _pg3_17                                     => DEALLOCATE ?
            CREATE FUNCTION f() RETURNS int SET app.key = secret RETURN 1 => CREATE FUNCTION f() RETURNS int SET app.key = ?
            SELECT "größe" FROM tabelle                            => SELECT "größe" FROM tabelle
            """)
    void leavesOutConstantsAndCommentsAndFoldsLists(String sql, String shown) {
        assertThat(of(sql).text()).isEqualTo(shown);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT 'secret",
                "SELECT $$secret",
                "SELECT \"secret",
                "SELECT 1 /* secret",
                "INSERT INTO t VALUES ('O'Secret', 'D'Secret')",
                "SELECT * FROM t WHERE id = 12ab34-secret",
                "secret"
            })
    void textThatIsNotSqlIsNotShown(String sql) {
        assertThat(of(sql)).isNull();
    }

    @Test
    void stringsEndWhereTheSessionSaysTheyDo() {
        assertThat(of("SELECT 'a\\' secret '", Dialect.of("off", "UTF8")).text())
                .isEqualTo("SELECT ?");
    }

    @Test
    void theIdIsTheSameInEveryReleaseAndForEverySpelling() {
        assertThat(Stream.of(
                        "SELECT a FROM t WHERE b IN (1, 2)",
                        "select A\n from T where b in('x') /*action='x'*/;",
                        "SELECT a FROM t WHERE b IN ($1,$2,$3)",
                        "SELECT a FROM t WHERE b IN (?, ?)"))
                .extracting(sql -> HexFormat.of().toHexDigits(of(sql).id()))
                .containsOnly("3f0b243a033c2cd0");
        assertThat(of("SELECT a FROM t").id())
                .isNotEqualTo(of("SELECT a FROM \"T\"").id());
    }

    @Test
    void textsThatDifferOnlyOutsideAsciiHaveShapesOfTheirOwn() {
        Analyzer analyzer = new Analyzer();

        assertThat(Stream.of(
                        "SELECT 姓 FROM t", "SELECT 名 FROM t", "SELECT \"größe\" FROM t", "SELECT \"grüße\" FROM t"))
                .extracting(sql -> sql.getBytes(UTF_8))
                .extracting(sql ->
                        analyzer.analyze(sql, sql.length, Dialect.STANDARD).shape())
                .doesNotHaveDuplicates();
    }

    @Test
    void aLongTextKeepsBothEndsAndALongListIsStillFolded() {
        String columns = IntStream.range(0, 2000).mapToObj(i -> "c" + i).collect(Collectors.joining(", "));
        QueryText text = of("SELECT " + columns + " FROM orders WHERE id = 1");

        assertThat(text.text())
                .startsWith("SELECT c0, c1")
                .endsWith("FROM orders WHERE id = ?")
                .hasSizeLessThan(1600);
        assertThat(text.id())
                .isNotEqualTo(
                        of("SELECT " + columns + " FROM orders WHERE uid = 1").id());
        assertThat(of("INSERT INTO t VALUES " + "(1, 'a'), ".repeat(100_000) + "(2, 'b')")
                        .text())
                .isEqualTo("INSERT INTO t VALUES (?)");
    }

    @Test
    void noMixOfTokensLetsAStringOrACommentThrough() {
        String[] pieces = {
            "'secret'",
            "E'\\'secret'",
            "$a$secret$a$",
            "/* secret /* secret */ secret */",
            "-- secret\n",
            "98765",
            "(",
            ")",
            "[",
            "]",
            ",",
            ";",
            "-",
            "=",
            "SET",
            "a",
            "NULL",
            "\"b\""
        };
        Random random = new Random(23);
        for (int i = 0; i < 5000; i++) {
            String sql = "SELECT "
                    + random.ints(12, 0, pieces.length).mapToObj(n -> pieces[n]).collect(Collectors.joining(" "));
            assertThat(of(sql).text()).as(sql).doesNotContain("secret", "98765");
        }
    }
}
