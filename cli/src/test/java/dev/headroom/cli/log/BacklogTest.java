package dev.headroom.cli.log;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class BacklogTest {
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    private final List<String> written = new CopyOnWriteArrayList<>();
    private final Backlog backlog = new Backlog(3, count -> () -> written.add(count + " dropped"));
    private final CompletableFuture<Void> stall = new CompletableFuture<>();

    @BeforeEach
    void start() {
        backlog.start();
    }

    private void offer(String... lines) {
        for (String line : lines) {
            backlog.offer(() -> written.add(line), 1);
        }
    }

    @Test
    void aStalledWriteHoldsNobodyUpAndTheGapIsReportedInItsPlace() {
        backlog.put(stall::join);
        offer("a", "b", "c", "d", "e");
        backlog.flush(Duration.ZERO);
        assertThat(written).isEmpty();

        stall.complete(null);
        backlog.flush(PATIENCE);
        offer("f");
        backlog.flush(PATIENCE);

        assertThat(written).containsExactly("a", "b", "c", "2 dropped", "f");
    }

    @Test
    void aWriteThatFailsCountsAsDropped() {
        backlog.offer(() -> List.of().get(0), 1);
        backlog.flush(PATIENCE);
        offer("a");
        backlog.flush(PATIENCE);

        assertThat(written).containsExactly("1 dropped", "a");
    }
}
