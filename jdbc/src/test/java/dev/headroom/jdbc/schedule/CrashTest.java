package dev.headroom.jdbc.schedule;

import static dev.headroom.jdbc.platform.PlatformDatabase.sql;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.headroom.embedded.EmbeddedServer;
import dev.headroom.jdbc.platform.PlatformDatabase;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.postgresql.ds.PGSimpleDataSource;

@Tag("external")
class CrashTest {
    /** A process that starts work, says so, and never finishes it. */
    static final class Doomed {
        private Doomed() {}

        public static void main(String[] args) throws IOException {
            PGSimpleDataSource platform = new PGSimpleDataSource();
            platform.setUrl(args[0]);
            platform.setUser(EmbeddedServer.SUPERUSER);
            Schedules.over(platform, "schedule.claim_timeout=2s", "schedule.threads=3")
                    .handle("sync", due -> {
                        System.out.println(due.work().tenant());
                        new CountDownLatch(1).await();
                    });
            System.exit(System.in.read());
        }
    }

    @Test
    @Timeout(180)
    void workInTheHandsOfAKilledProcessPassesToAnother() throws Exception {
        try (Schedule survivor = Schedules.over(PlatformDatabase.empty())) {
            survivor.add(Work.once("once", "sync"));
            survivor.add(Work.every("periodic", "sync", Duration.ofHours(1)));
            survivor.add(Work.once("cancelled", "sync"));
            survivor.add(Work.once("untouched", "sync"));
            Process doomed = startDoomed();
            try (BufferedReader started = doomed.inputReader(UTF_8)) {
                assertThat(started.lines().limit(3)).containsExactlyInAnyOrder("once", "periodic", "cancelled");
                survivor.cancelAll("cancelled");
            } finally {
                doomed.destroyForcibly().waitFor();
            }

            BlockingQueue<DueWork> runs = new LinkedBlockingQueue<>();
            survivor.handle("sync", runs::add);
            List<String> seen = new ArrayList<>();
            for (int i = 0; i < 3; i++) {
                DueWork due = runs.take();
                seen.add(due.work().tenant() + (due.attempt() > 1 ? " again" : ""));
            }
            assertThat(seen).containsExactlyInAnyOrder("once again", "periodic again", "untouched");
            await().atMost(Duration.ofMinutes(1))
                    .until(() ->
                            sql("SELECT tenant FROM headroom_platform.work").equals(List.of("periodic")));
            assertThat(runs).isEmpty();
        }
    }

    private static Process startDoomed() throws IOException {
        return new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Doomed.class.getName(),
                        PlatformDatabase.SERVER.jdbcUrl(PlatformDatabase.NAME))
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
    }
}
