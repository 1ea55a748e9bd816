package dev.headroom.core.credentials;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FetchedPasswordTest {
    private final List<CompletableFuture<String>> runs = new ArrayList<>();
    private final List<String> warnings = new ArrayList<>();
    private long now;
    private final FetchedPassword password = new FetchedPassword(
            new PasswordSource("the.command", true, "secret line", Duration.ofSeconds(180), Duration.ofSeconds(30)),
            () -> {
                runs.add(new CompletableFuture<>());
                return last();
            },
            () -> now,
            warnings::add);

    private CompletableFuture<String> last() {
        return runs.get(runs.size() - 1);
    }

    private void pass(int seconds) {
        now += TimeUnit.SECONDS.toNanos(seconds);
        password.refreshIfDue();
    }

    private void startWith(String first) {
        pass(0);
        last().complete(first);
    }

    @Test
    void manyWaitersShareTheFirstFetch() {
        List<CompletableFuture<String>> waiters =
                Stream.generate(password::current).limit(50).toList();
        last().complete("a");

        assertThat(runs).hasSize(1);
        assertThat(waiters).allMatch(waiter -> "a".equals(waiter.getNow(null)));
    }

    @Test
    void theNextIsFetchedAheadAndNobodyWaitsForIt() {
        startWith("a");
        pass(179);
        assertThat(runs).hasSize(1);

        pass(1);
        pass(20);
        assertThat(runs).hasSize(2);
        assertThat(password.current()).isCompletedWithValue("a");
        assertThat(password.counts().overdueNanos()).isEqualTo(TimeUnit.SECONDS.toNanos(20));

        last().complete("b");
        assertThat(password.current()).isCompletedWithValue("b");
        assertThat(password.counts().overdueNanos()).isZero();
    }

    @Test
    void blanksAroundARejectedPasswordAreNamedOnce() {
        startWith("hunter2 ");
        assertThat(password.after("an earlier one")).isCompletedWithValue("hunter2 ");
        assertThat(warnings).isEmpty();

        assertThat(password.after("hunter2 ")).isNotDone();
        assertThat(password.after("hunter2 ")).isNotDone();
        assertThat(warnings)
                .singleElement()
                .asString()
                .contains("the.command", "ends with a blank")
                .doesNotContain("hunter2");
    }

    @Test
    void failuresKeepThePasswordAndAreTriedAgainAfterGrowingPauses() {
        startWith("a");
        pass(180);
        for (int pause : new int[] {2, 4, 8, 16, 30, 30}) {
            int before = runs.size();
            last().completeExceptionally(new IOException("sealed"));
            pass(pause - 1);
            assertThat(runs).hasSize(before);
            pass(1);
            assertThat(runs).hasSize(before + 1);
        }

        assertThat(password.current()).isCompletedWithValue("a");
        assertThat(warnings).containsExactly("the.command gave no password: sealed (the last one stays in use)");
        assertThat(password.counts().failures()).isEqualTo(6);
    }

    @Test
    void rejectionsShareAFetchAndCannotKeepTheCommandRunning() {
        startWith("a");
        List<CompletableFuture<String>> waiters = List.of(password.after("a"), password.after("a"));
        last().complete("b");

        assertThat(waiters).allMatch(waiter -> "b".equals(waiter.getNow(null)));
        assertThat(password.after("a")).isCompletedWithValue("b");
        assertThat(password.after("b")).isCompletedWithValue("b");
        assertThat(runs).hasSize(2);

        pass(2);
        assertThat(password.after("b")).isNotDone();
    }

    @Test
    void withNoPasswordYetAFailureIsToldAtOnceWhileTheCommandRests() {
        pass(0);
        last().completeExceptionally(new IOException("sealed"));

        assertThat(password.current()).isCompletedExceptionally();
        assertThat(runs).hasSize(1);
    }
}
