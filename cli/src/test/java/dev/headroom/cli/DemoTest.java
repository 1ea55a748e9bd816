package dev.headroom.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.Map;
import java.util.regex.Matcher;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("external")
class DemoTest {
    @Test
    void servesItsUrlReportsEachSceneAndCleansUp(@TempDir Path directory) throws Exception {
        try (var demo = new HeadroomProcess(directory, Map.of(), "demo", "--seconds", "2")) {
            Matcher url = demo.awaitOutput("psql postgresql://(\\w+):(\\w+)@(\\S+)\\n");
            URI dashboard = URI.create(demo.awaitOutput("(http://\\S+)\\n").group(1));
            assertThat(dashboard.toURL().openStream()).asString(UTF_8).contains("<title>Headroom</title>");
            Path data;
            ProcessHandle postmaster;
            try (Connection client = DriverManager.getConnection(
                            "jdbc:postgresql://" + url.group(3), url.group(1), url.group(2));
                    Statement statement = client.createStatement();
                    ResultSet row =
                            statement.executeQuery("select current_setting('data_directory'), pg_backend_pid()")) {
                row.next();
                data = Path.of(row.getString(1));
                postmaster = ProcessHandle.of(row.getInt(2))
                        .flatMap(ProcessHandle::parent)
                        .orElseThrow();
            }

            assertThat(demo.exitCode()).as(demo.output()).isZero();
            assertThat(demo.output())
                    .containsPattern("(?m)^  alone +[1-9][\\d,]* +100% ")
                    .containsPattern("(?m)^  with readers, plain pool +[\\d,]+ +\\d+% ")
                    .containsPattern("(?m)^  with readers, defaults +[\\d,]+ +\\d+% ")
                    .doesNotContain("\033");
            assertThat(data).doesNotExist();
            // A zombie that init has yet to reap has no command.
            assertThat(postmaster.info().command()).isEmpty();
        }
    }
}
