package dev.headroom.contract;

import dev.headroom.embedded.EmbeddedServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** Runs the program that -Dpgbouncer names, or else Debian's. */
@Tag("external")
class BehindPgBouncerTest extends PoolerContract {
    @TempDir
    Path directory;

    private Process pgbouncer;

    @Override
    int startPooler() throws IOException {
        int port = EmbeddedServer.freePort();
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
        Path users = Files.writeString(directory.resolve("users.txt"), "\"postgres\" \"\"\n");
        Path ini = Files.writeString(directory.resolve("pgbouncer.ini"), """
                [databases]
                * = host=127.0.0.1 port=%d
                [pgbouncer]
                listen_addr = 127.0.0.1
                listen_port = %d
                unix_socket_dir =
                auth_type = trust
                auth_file = %s
                pool_mode = transaction
                default_pool_size = 1
                %s
                """.formatted(
                        Postgres.SERVER.port(),
                        port,
                        users,
                        "root".equals(System.getProperty("user.name")) ? "user = nobody" : ""));
        pgbouncer = new ProcessBuilder(System.getProperty("pgbouncer", "/usr/sbin/pgbouncer"), ini.toString())
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve("log").toFile())
                .start();
        return port;
    }

    @Override
    void stopPooler() throws InterruptedException {
        pgbouncer.destroyForcibly().waitFor();
    }
}
