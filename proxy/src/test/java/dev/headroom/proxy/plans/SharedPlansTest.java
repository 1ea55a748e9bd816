package dev.headroom.proxy.plans;

import static dev.headroom.proxy.rig.Send.bind;
import static dev.headroom.proxy.rig.Send.execute;
import static dev.headroom.proxy.rig.Send.join;
import static dev.headroom.proxy.rig.Send.parse;
import static dev.headroom.proxy.rig.Send.query;
import static dev.headroom.proxy.rig.Send.sync;
import static dev.headroom.proxy.rig.Stage.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.proxy.config.Tuning;
import dev.headroom.proxy.rig.Reply;
import dev.headroom.proxy.rig.Stage;
import dev.headroom.proxy.rig.WireClient;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SharedPlansTest {
    private static final Twins TWINS = new Twins(
            "CREATE TABLE post (id int PRIMARY KEY, author int, slug text, state text, UNIQUE (author, slug))",
            "CREATE TABLE remark (id int PRIMARY KEY, post int); CREATE INDEX ON remark (post)",
            "INSERT INTO post VALUES (1, 1, 'a', 'open'); INSERT INTO remark VALUES (1, 1)",
            "CREATE TABLE part (id int PRIMARY KEY) PARTITION BY HASH (id)",
            "CREATE TABLE part0 PARTITION OF part FOR VALUES WITH (MODULUS 1, REMAINDER 0)",
            "CREATE TABLE partial (id int, live bool); CREATE UNIQUE INDEX ON partial (id) WHERE live",
            "CREATE VIEW posts AS SELECT * FROM post",
            "CREATE TABLE guarded (id int PRIMARY KEY); ALTER TABLE guarded ENABLE ROW LEVEL SECURITY",
            "CREATE FUNCTION latest() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT max(id) FROM post); END'",
            "CREATE TABLE stamped (id int, latest int DEFAULT latest())",
            "CREATE TABLE audited (id int, said text)",
            "CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.said = current_query(); RETURN NEW; END'",
            "CREATE TRIGGER audit BEFORE INSERT ON audited FOR EACH ROW EXECUTE FUNCTION audit()",
            "CREATE SCHEMA mine");

    private static final AtomicInteger TABLES = new AtomicInteger();

    @RegisterExtension
    final Stage stage = new Stage(TWINS.copy);

    @Test
    void aPlanIsSharedOnlyWhereNoValueCouldChooseABetterOne() {
        TWINS.start(stage);
        for (String sql : List.of(
                "SELECT * FROM post WHERE id = 1",
                "SELECT * FROM post WHERE id = 1 AND state = 'open'",
                "SELECT * FROM post WHERE slug = 'a' AND author = 1",
                "SELECT * FROM remark r JOIN post p ON p.id = r.post WHERE r.id = 1",
                "DELETE FROM remark WHERE id IN (7, 8)")) {
            TWINS.share(query(sql));
        }

        for (String sql : List.of(
                "SELECT * FROM post WHERE state = 'open'",
                "SELECT * FROM post WHERE author = 1",
                "SELECT * FROM post WHERE id > 1",
                "SELECT * FROM post WHERE id = 1 OR id = 2",
                "SELECT * FROM remark WHERE id = 1 AND post = 1",
                "SELECT * FROM post p JOIN remark r ON p.id = r.post WHERE p.id = 1",
                "SELECT * FROM part WHERE id = 1",
                "SELECT * FROM partial WHERE id = 1 AND live",
                "SELECT * FROM posts WHERE id = 1",
                "SELECT * FROM guarded WHERE id = 1",
                "SELECT latest() FROM post WHERE id = 1",
                "INSERT INTO stamped (id) VALUES (1)",
                "INSERT INTO audited VALUES (1) RETURNING said")) {
            assertNeverShared(query(sql));
        }
    }

    private static void assertNeverShared(byte[] request) {
        long before = TWINS.sharedRuns();
        for (int i = 0; i < 8; i++) {
            TWINS.same(request);
        }
        assertThat(TWINS.sharedRuns()).as(new String(request, UTF_8)).isEqualTo(before);
    }

    @Test
    void aMigrationOnAnotherConnectionFailsNoRequestAndChangesNoValue() {
        TWINS.start(stage);
        String[][] cases = {
            {"SELECT * FROM # WHERE id = 1", "ADD more int"},
            {"UPDATE # SET seen = '2020-01-01 12:00+05' WHERE id = 1 RETURNING id", "ALTER seen TYPE timestamptz"},
            {"INSERT INTO # (seen) VALUES ('2020-01-01 12:00+05')", "ALTER seen TYPE timestamptz"},
            {"SELECT id FROM # WHERE id = '1'", "ALTER id TYPE text"},
            {"UPDATE # SET name = 'abcdef' WHERE id = 9", "ALTER name TYPE varchar(3)"},
            {"UPDATE # SET n = 1234567 WHERE id = 1 AND n IS NULL", "DROP n"},
            {"UPDATE # SET id = 1234567 WHERE id = -7654321 AND n IS NULL", "DROP n"}
        };
        for (String[] example : cases) {
            for (int way = 0; way < 4; way++) {
                String table = "t" + TABLES.incrementAndGet();
                String sql = example[0].replace("#", table);
                byte[] request = way < 2 ? query(sql) : join(parse("", sql), bind(""), execute(), sync());
                TWINS.migrate(
                        "CREATE TABLE %s (id int UNIQUE, seen timestamp, name text, n int); INSERT INTO %1$s VALUES (1)"
                                .formatted(table));
                TWINS.share(request);

                TWINS.migrate("ALTER TABLE " + table + " " + example[1]);

                TWINS.same(way % 2 == 0 ? "" : "BEGIN");
                TWINS.same(way % 2 == 0 ? "" : "UPDATE post SET state = 'open' WHERE id = 1");
                TWINS.same(request);
                TWINS.same("SELECT DISTINCT seen FROM " + table + " ORDER BY 1");
                TWINS.same(way % 2 == 0 ? "" : "COMMIT");
            }
        }
    }

    @Test
    void aTableThatComesToHideAnotherIsUsedAtOnce() {
        TWINS.start(stage);
        byte[] read = query("SELECT * FROM remark WHERE id = 1");
        TWINS.share(read);
        TWINS.same("SET search_path = mine, public");
        assertNeverShared(read);

        TWINS.migrate("CREATE TABLE mine.remark (id int, other text)");
        TWINS.same(read);
        TWINS.same("RESET search_path");
        TWINS.same("BEGIN");
        TWINS.same("SET LOCAL search_path = mine");
        TWINS.same(read);
        TWINS.same("COMMIT");
        TWINS.same("CREATE TEMP TABLE remark (id int PRIMARY KEY, third date)");
        TWINS.same(read);
    }

    @Test
    void theServerSeesACommentThatRepeatsAndOneThatNeverDoes() {
        TWINS.start(stage, Tuning.ADAPTIVE);
        WireClient observer = stage.direct();
        String update = "UPDATE post SET state = 'open' WHERE id = 1 /*action='show'*/";
        String seen =
                "SELECT query FROM pg_stat_activity WHERE state = 'idle in transaction' AND datname = current_database()";
        TWINS.share(query(update));

        eventually(() -> {
            TWINS.same("ROLLBACK; BEGIN");
            TWINS.same("ROLLBACK");
            TWINS.same("BEGIN");
            TWINS.same(update);
            assertThat(observer.value(seen)).isEqualTo("UPDATE post SET state = $1 WHERE id = $2 /*action='show'*/");
        });
        for (int i = 0; i < 40; i++) {
            String unique = update.replace("show", "show" + i);
            TWINS.same(unique);
            assertThat(observer.value(seen)).isEqualTo(unique);
        }
    }

    @Test
    void aCancelOrATimeLimitIsNotUndoneByASecondTry() {
        TWINS.start(stage);
        WireClient locker = stage.direct();
        TWINS.same("SET lock_timeout = '20ms'");
        byte[] read = query("SELECT state FROM post WHERE id = 1");
        TWINS.share(read);
        TWINS.proxied.execute("BEGIN");
        TWINS.proxied.execute("SAVEPOINT mine");
        locker.execute("BEGIN; LOCK post");

        assertThat(TWINS.proxied.ask(read)).containsExactly("E 55P03", "Z E");
        TWINS.proxied.execute("ROLLBACK TO mine; SET LOCAL lock_timeout = 0");
        TWINS.proxied.send(read);
        eventually(() -> assertThat(
                        locker.execute("SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'post'::regclass"))
                .isNotEmpty());
        TWINS.proxied.cancel();

        assertThat(TWINS.proxied.answer()).containsExactly("E 57014", "Z E");
    }

    @Test
    void anErrorFreesTheTransactionsLocksAtOnce() {
        TWINS.start(stage);
        WireClient other = stage.direct();
        TWINS.same("SET lock_timeout = '20ms'");
        byte[] read = query("SELECT state FROM post WHERE id = 1");
        TWINS.share(read);
        TWINS.proxied.execute("BEGIN");
        TWINS.proxied.execute("UPDATE remark SET post = 1 WHERE id = 1");
        other.execute("BEGIN; LOCK post");
        long before = TWINS.sharedRuns();

        assertThat(TWINS.proxied.ask(read)).containsExactly("E 55P03", "Z E");

        assertThat(TWINS.sharedRuns()).isGreaterThan(before);
        assertThat(other.value("SELECT id FROM remark FOR UPDATE NOWAIT")).isEqualTo("1");
    }

    @Test
    void noticesOfAnySizeReachTheClientInTheirPlace() {
        TWINS.start(stage);
        TWINS.migrate("""
        CREATE TABLE loud (id int, wanted tsquery);
        CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE NOTICE '%', repeat('D', 300000); RETURN NEW; END$$;
        CREATE TRIGGER shout BEFORE INSERT ON loud FOR EACH ROW WHEN (NEW.id = 1) EXECUTE FUNCTION shout()""");
        TWINS.share(query("INSERT INTO loud VALUES (1, 'a') RETURNING id"));

        String empty = "INSERT INTO loud VALUES (2, '') RETURNING id";
        assertThat(TWINS.proxied.query(empty))
                .isEqualTo(TWINS.direct.query(empty))
                .anyMatch(reply -> reply.startsWith("N"));
    }

    @Test
    void aBackendKeepsABoundedNumberWhichNoClientSees() {
        TWINS.start(stage);
        for (int i = 0; i < 80; i++) {
            for (int run = 0; run < 3; run++) {
                TWINS.same("SELECT id AS a%d FROM post WHERE id = 1".formatted(i));
            }
        }
        TWINS.migrate(
                "CREATE FUNCTION kept() RETURNS bigint LANGUAGE plpgsql AS"
                        + " $$DECLARE n bigint; BEGIN EXECUTE 'SELECT count(*) FROM pg_' || 'prepared_' || 'statements WHERE statement ~ ''AS a[0-9]''' INTO n; RETURN n; END$$");

        assertThat(Integer.parseInt(TWINS.proxied.value("SELECT kept()"))).isBetween(1, 64);
        assertThat(TWINS.same("SELECT name FROM pg_prepared_statements"))
                .extracting(Reply::type)
                .doesNotContain('D');
    }

    @Test
    void nothingIsSharedWhenItIsOff() {
        TWINS.start(stage, "proxy.share_plans=false");

        assertNeverShared(query("SELECT * FROM post WHERE id = 1"));
    }
}
