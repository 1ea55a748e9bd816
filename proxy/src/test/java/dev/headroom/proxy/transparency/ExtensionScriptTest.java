package dev.headroom.proxy.transparency;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.headroom.proxy.Proxy;
import dev.headroom.proxy.rig.Postgres;
import dev.headroom.proxy.rig.Proxies;
import dev.headroom.proxy.rig.Stage;
import dev.headroom.proxy.rig.WireClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An extension's script is in no catalog, and runs in the session that installs or updates it. */
class ExtensionScriptTest {
    private static final String STATE = """
            SELECT concat_ws(' ', current_setting('lock_timeout'), current_setting('app.mark', true),
                (SELECT name FROM pg_prepared_statements WHERE name = 'left_over'))""";

    @TempDir
    static Path directory;

    private static String database;

    @BeforeAll
    static void writeExtensions() throws IOException {
        Path files = Files.createDirectory(directory.resolve("extension"));
        String untidy = "SET lock_timeout = '7s'; SET app.mark = 'x'; PREPARE left_over AS SELECT 1;";
        Files.writeString(files.resolve("sample.control"), "default_version = untidy");
        Files.writeString(files.resolve("sample--untidy.sql"), untidy);
        Files.writeString(files.resolve("sample--tidy.sql"), "SELECT 1;");
        Files.writeString(files.resolve("sample--tidy--untidy.sql"), untidy);
        Files.writeString(files.resolve("sample--locking.sql"), "SELECT pg_advisory_lock(1);");
        // The server may run as another user.
        directory.toFile().setExecutable(true, false);
        try (WireClient admin = Postgres.connect("postgres")) {
            assumeTrue(Postgres.version() >= 18);
            database = Postgres.createDatabase();
            admin.execute("ALTER DATABASE %s SET extension_control_path = '%s'".formatted(database, directory));
        }
    }

    @BeforeEach
    void uninstall() {
        try (WireClient admin = Postgres.connect(database)) {
            admin.execute("DROP EXTENSION IF EXISTS sample");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SELECT 1                             | CREATE EXTENSION sample
            SELECT 1                             | DO $$ BEGIN CREATE EXTENSION IF NOT EXISTS sample; END $$
            SELECT 1                             | DO $$ BEGIN EXECUTE format('CREATE EXTENSION %I', 'sample'); END $$
            CREATE EXTENSION sample VERSION tidy | ALTER EXTENSION sample UPDATE
            """)
    void whatItLeavesReachesNoOtherClient(String before, String statement) {
        try (WireClient direct = Postgres.connect(database)) {
            direct.execute(before);
            direct.execute(statement);
            assertThat(direct.value(STATE)).isEqualTo("7s x left_over");
            direct.execute("DROP EXTENSION sample;" + before);
        }
        try (Proxy proxy = Proxies.start(database, Stage.POOL_SIZE + 1);
                WireClient installer = Proxies.connect(proxy, database);
                WireClient other = Proxies.connect(proxy, database)) {
            installer.execute("SET work_mem = '5MB'");
            other.execute("SET work_mem = '5MB'");
            installer.execute(statement);

            assertThat(other.value(STATE)).isEqualTo("0");
            assertThat(installer.value("SHOW work_mem")).isEqualTo("5MB");
        }
    }

    @Test
    void aLockThatItTakesStaysWithItsClient() {
        try (Proxy proxy = Proxies.start(database);
                WireClient installer = Proxies.connect(proxy, database);
                WireClient other = Proxies.connect(proxy, database)) {
            installer.execute("CREATE EXTENSION sample VERSION locking");

            assertThat(other.value("SELECT pg_try_advisory_xact_lock(1)")).isEqualTo("f");
            assertThat(installer.value("SELECT pg_advisory_unlock(1)")).isEqualTo("t");
        }
    }
}
