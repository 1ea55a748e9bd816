package dev.headroom.proxy.clients;

import static dev.headroom.proxy.rig.Stage.POOL_SIZE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.proxy.rig.Postgres;
import dev.headroom.proxy.rig.Stage;
import dev.headroom.proxy.rig.WireClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Unmodified clients on their default settings, each with more connections than the pool has backends. They log in by
 * SCRAM, and a script checks its own results. .ci/run installs them.
 */
@Tag("external")
class RealClientsTest {
    private static final Path SCRIPTS = Path.of("src/test/resources/clients");
    private static final String PASSWORD = "correct horse";

    private final String database = Postgres.createDatabase();

    @RegisterExtension
    final Stage stage = new Stage(database);

    @TempDir
    Path directory;

    @Test
    void activeRecordMigratesAndWorksOnEightThreads() throws Exception {
        start(3);

        assertThat(run("/usr/bin/ruby", script("active_record.rb"))).contains("balance 0 in 9 accounts");
    }

    @Test
    void psycopgPreparesPipelinesCopiesAndHoldsCursors() throws Exception {
        start(3);

        assertThat(run("/usr/bin/python3", script("with_psycopg.py"))).contains("rows 800");
    }

    @Test
    void asyncpgWorksThroughItsOwnPool() throws Exception {
        start(4);

        assertThat(run("/usr/bin/python3", script("with_asyncpg.py"))).contains("rows 300");
    }

    @Test
    void nodePostgresWorksThroughItsOwnPool() throws Exception {
        start(3);

        assertThat(run("node", script("node_postgres.js"))).contains("rows 75");
    }

    @Test
    void flywayAppliesEachMigrationOnceThoughThreeInstancesStartTogether() throws Exception {
        start(4);
        List<Future<Integer>> instances = Stream.generate(() -> stage.inBackground(() -> Flyway.configure()
                        .dataSource(stage.jdbcUrl(database), "postgres", PASSWORD)
                        .locations("classpath:clients/flyway")
                        .load()
                        .migrate()
                        .migrationsExecuted))
                .limit(3)
                .toList();

        int applied = 0;
        for (Future<Integer> instance : instances) {
            applied += instance.get();
        }

        assertThat(applied).isEqualTo(3);
        assertThat(stage.direct().execute("SELECT name || price FROM items ORDER BY id"))
                .containsExactly("first7", "second7");
        stage.awaitNothingHeld();
    }

    @Test
    @EnabledIfSystemProperty(named = "postgres.bin", matches = ".+", disabledReason = "pg_dump refuses a newer server")
    void whatPsqlLoadsSurvivesAParallelDumpAndRestore() throws Exception {
        start(3);
        String copy = Postgres.createDatabase();
        String archive = directory.resolve("archive").toString();

        assertThat(run(tool("psql"), "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--file=" + script("shop.sql")))
                .contains("items_pkey", "URN was ordered 5000 times");
        run(tool("pg_dump"), "--format=directory", "--jobs=2", "--file=" + archive);
        run(tool("pg_restore"), "--exit-on-error", "--jobs=4", "--dbname=" + copy, archive);

        assertThat(dumpDirectly(copy)).contains("TEA\\tPOT", "lowrite").isEqualTo(dumpDirectly(database));
    }

    @ParameterizedTest
    @ValueSource(strings = {"simple", "extended", "prepared"})
    void pgbenchBalancesItsBooksWith32ClientsOnAPoolOf8(String protocol) throws Exception {
        start(8);
        run(tool("pgbench"), "--initialize");

        String report = run(tool("pgbench"), "--protocol=" + protocol, "--client=32", "--jobs=2", "--transactions=50");

        assertThat(report).contains("actually processed: 1600/1600").doesNotContain("error");
        WireClient direct = stage.direct();
        assertThat(direct.value("SELECT count(*) FROM pgbench_history")).isEqualTo("1600");
        assertThat(direct.execute("""
                        SELECT sum(abalance) FROM pgbench_accounts; SELECT sum(tbalance) FROM pgbench_tellers;
                        SELECT sum(bbalance) FROM pgbench_branches
                        """)).containsOnly(direct.value("SELECT sum(delta) FROM pgbench_history"));
    }

    private void start(int poolSize) {
        stage.start(
                POOL_SIZE + poolSize,
                "tenancy.databases.max_connections=" + poolSize,
                "proxy.auth_type=scram-sha-256",
                "users.postgres.password=" + PASSWORD);
    }

    private static String script(String name) {
        return SCRIPTS.resolve(name).toString();
    }

    /** The server's own if it is an installed one, and otherwise the one on the PATH. */
    private static String tool(String name) {
        return Path.of(System.getProperty("postgres.bin", ""), name).toString();
    }

    /** Without the random key that each dump has. */
    private String dumpDirectly(String name) throws Exception {
        return run(tool("pg_dump"), "--port=" + Postgres.port(), name).replaceAll("(?m)^\\\\(un)?restrict .*", "");
    }

    /** Returns the output of a program that must succeed, and must leave no backend held. */
    private String run(String... command) throws Exception {
        Path output = directory.resolve("output");
        ProcessBuilder builder =
                new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(output.toFile());
        builder.environment().keySet().removeIf(name -> name.startsWith("PG") || name.equals("DATABASE_URL"));
        builder.environment()
                .putAll(Map.of(
                        "PGHOST",
                        "127.0.0.1",
                        "PGPORT",
                        "" + stage.port(),
                        "PGUSER",
                        "postgres",
                        "PGPASSWORD",
                        PASSWORD,
                        "PGDATABASE",
                        database,
                        "NODE_PATH",
                        Path.of("target/node_modules").toAbsolutePath().toString(),
                        "LC_ALL",
                        "C.UTF-8"));
        Process process = builder.start();
        stage.own(process::destroyForcibly);
        boolean succeeded = process.waitFor(2, TimeUnit.MINUTES) && process.exitValue() == 0;
        assertThat(succeeded)
                .as("%s:%n%s", List.of(command), Files.readString(output))
                .isTrue();
        stage.awaitNothingHeld();
        return Files.readString(output);
    }
}
