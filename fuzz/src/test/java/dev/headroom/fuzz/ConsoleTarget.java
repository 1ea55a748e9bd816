package dev.headroom.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.proxy.admin.ConsoleLines;
import java.util.List;

/** A line for the console is refused in the proper way, or the throttle in it is printed as a command that is accepted. */
final class ConsoleTarget implements Target {
    @Override
    public List<String> seeds() {
        return List.of(
                "THROTTLE exports tag='action=export', tag=\"job:Mail\" user=ann max_connections=2 dry_run=on;",
                "throttle \"a-b\" query=00112233aabbccdd application_name='it''s' database = shop max_connections = 0",
                "SET default_pool_size TO '20';",
                "SHOW QUERIES 1m LIMIT 5");
    }

    @Override
    public void check(byte[] input) {
        ConsoleLines.throttleIn(new String(input, UTF_8))
                .ifPresent(throttle -> assertThat(ConsoleLines.throttleIn(throttle.command()))
                        .as(throttle.command())
                        .isPresent());
    }
}
