package dev.headroom.jdbc.schedule;

import static dev.headroom.jdbc.platform.PlatformDatabase.sql;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.headroom.jdbc.platform.PlatformDatabase;
import dev.headroom.jdbc.platform.UnknownFormatException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class ScheduleTest {
    private static final Duration HOUR = Duration.ofHours(1);

    private final List<Schedule> opened = new ArrayList<>();
    private final BlockingQueue<DueWork> started = new LinkedBlockingQueue<>();
    private final Semaphore finishes = new Semaphore(0);
    private final WorkHandler slow = due -> {
        started.add(due);
        finishes.acquire();
    };
    private DataSource platform;

    @BeforeEach
    void startEmpty() throws SQLException {
        platform = PlatformDatabase.empty();
    }

    @AfterEach
    void closeAll() {
        opened.forEach(schedule -> schedule.close(Duration.ZERO));
    }

    private Schedule open(String... overrides) {
        Schedule schedule = Schedules.over(platform, overrides);
        opened.add(schedule);
        return schedule;
    }

    private static void until(Callable<Boolean> condition) {
        await().pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofMinutes(1))
                .until(condition);
    }

    private static void untilEmpty() {
        until(() -> sql("SELECT 1 FROM headroom_platform.work").isEmpty());
    }

    @Test
    void workRunsWhenItIsDueAndHasAHandler() throws Exception {
        Work later = Work.once("acme", "mail").at(Instant.now().plus(HOUR));
        Work unhandled = Work.once("acme", "other").at(Instant.EPOCH);
        Work due = Work.once(null, "mail").withPayload("é'?\\").at(Instant.ofEpochSecond(1));
        Schedule writer = open();
        for (Work work : List.of(later, unhandled, due)) {
            writer.add(work);
        }
        open().handle("mail", started::add);

        assertThat(started.take()).isEqualTo(new DueWork(due, 1, platform));
        until(() -> writer.list(null).isEmpty());
        assertThat(writer.list("acme")).extracting(ScheduledWork::work).containsExactly(unhandled, later);
        assertThat(started).isEmpty();
    }

    @Test
    void periodicWorkKeepsItsRhythmAndSkipsWhatWasMissed() throws Exception {
        Instant first = Instant.now().truncatedTo(ChronoUnit.SECONDS).minus(Duration.ofMinutes(210));
        Work hourly = Work.every("acme", "digest", HOUR).at(first);
        Schedule schedule = open();
        schedule.handle("digest", started::add);
        schedule.add(hourly);
        assertThat(started.take().work()).isEqualTo(hourly);
        Instant next = first.plus(Duration.ofHours(4));
        until(() -> schedule.list("acme").get(0).nextAttempt().equals(next));

        schedule.add(hourly);
        schedule.add(Work.every("acme", "digest", HOUR).withPayload("new"));

        assertThat(schedule.list("acme"))
                .containsExactly(new ScheduledWork(hourly.withPayload("new").at(next), next, 0, false, null));
        assertThat(started).isEmpty();
    }

    @Test
    void periodicWorkRunsAgainAndAgainUntilItIsCancelled() throws Exception {
        Schedule schedule = open();
        schedule.handle("tick", started::add);
        schedule.add(Work.every("acme", "tick", HOUR));
        started.take();
        schedule.add(Work.every("acme", "tick", Duration.ofMillis(30)));

        Instant before = started.take().work().dueAt();
        Instant after = started.take().work().dueAt();
        assertThat(after).isAfter(before);
        assertThat(Duration.between(before, after).toNanos() % 30_000_000).isZero();
        assertThat(schedule.cancel("acme", "tick", "")).isTrue();
        untilEmpty();
    }

    @Test
    void aFailureIsTriedAgainAsTheSameRun() throws Exception {
        Schedule schedule = open();
        schedule.handle("mail", due -> {
            started.add(due);
            if (due.attempt() < 3) {
                throw new AssertionError("meant to fail");
            }
        });
        schedule.add(Work.once("acme", "mail"));
        untilEmpty();

        assertThat(started).extracting(DueWork::attempt).containsExactly(1, 2, 3);
        assertThat(started)
                .extracting(DueWork::work)
                .containsOnly(started.peek().work());
    }

    @Test
    void aFailureWaitsItsPauseAndLeavesNoMessageInTheTable() throws Exception {
        Schedule schedule = open("schedule.retry_delay=30m");
        schedule.handle("mail", due -> {
            throw new SQLException("someone's address", "23505");
        });
        Instant before = Instant.now();
        schedule.add(Work.once("acme", "mail"));
        until(() -> schedule.list("acme").get(0).lastFailure() != null);

        ScheduledWork item = schedule.list("acme").get(0);
        assertThat(item.lastFailure()).isEqualTo("java.sql.SQLException 23505");
        assertThat(item.attempts()).isEqualTo(1);
        assertThat(item.nextAttempt()).isAfter(before.plus(Duration.ofMinutes(29)));
    }

    @Test
    void ofSeveralSchedulesOneRunsEachItem() throws Exception {
        Schedule writer = open();
        for (int i = 0; i < 3; i++) {
            open().handle("mail", started::add);
        }
        for (int i = 0; i < 60; i++) {
            writer.add(Work.once("tenant" + i, "mail"));
        }
        untilEmpty();

        assertThat(started).extracting(due -> due.work().tenant()).hasSize(60).doesNotHaveDuplicates();
        assertThat(Thread.getAllStackTraces().keySet())
                .filteredOn(thread -> thread.getName().startsWith("headroom-work"))
                .hasSizeLessThanOrEqualTo(3 * 4);
    }

    @Test
    void workThatIsCancelledAndAddedAgainWhileItRunsWaitsForThatRun() throws Exception {
        Schedule schedule = open();
        schedule.handle("sync", slow);
        schedule.handle("marker", started::add);
        Work work = Work.once("acme", "sync").withKey("k");
        schedule.add(work);
        started.take();

        assertThat(schedule.cancelAll("acme")).isEqualTo(1);
        assertThat(schedule.list("acme")).isEmpty();
        schedule.add(work.withPayload("second"));
        schedule.add(Work.once("acme", "marker"));
        assertThat(started.take().work().kind()).isEqualTo("marker");

        finishes.release(2);
        assertThat(started.take().work().payload()).isEqualTo("second");
        untilEmpty();
    }

    @Test
    void aClaimIsRenewedWhileItsHandlerRunsAndTheHandlerIsInterruptedIfItIsLost() throws Exception {
        CountDownLatch interrupted = new CountDownLatch(1);
        Schedule schedule = open("schedule.claim_timeout=3s");
        schedule.handle("sync", due -> {
            try {
                slow.run(due);
            } finally {
                interrupted.countDown();
            }
        });
        schedule.add(Work.once("acme", "sync"));
        started.take();
        List<String> deadline = sql("SELECT claimed_until FROM headroom_platform.work");
        until(() -> !sql("SELECT claimed_until FROM headroom_platform.work").equals(deadline));

        sql("UPDATE headroom_platform.work SET claim = gen_random_uuid(), claimed_until = now() + '1h'");
        interrupted.await();
        schedule.close();
        assertThat(schedule.list("acme")).singleElement().satisfies(item -> {
            assertThat(item.claimed()).isTrue();
            assertThat(item.lastFailure()).isNull();
        });
    }

    @Test
    void anOutcomeIsRecordedWhenThePlatformDatabaseIsBack() throws Exception {
        sql("CREATE ROLE barred LOGIN SUPERUSER");
        platform = PlatformDatabase.as("barred");
        Schedule schedule = open("schedule.claim_timeout=1h");
        schedule.handle("sync", slow);
        schedule.add(Work.once("acme", "sync"));
        started.take();

        sql("ALTER ROLE barred NOLOGIN");
        finishes.release();
        until(() -> PlatformDatabase.SERVER.log().split("\"barred\" is not permitted", -1).length > 3);
        sql("ALTER ROLE barred LOGIN");

        untilEmpty();
        assertThat(started).isEmpty();
    }

    @Test
    void closingInterruptsWhatOutlastsTheGraceAndKeepsItsWork() throws Exception {
        Schedule schedule = open("schedule.claim_timeout=1h");
        schedule.handle("sync", slow);
        schedule.add(Work.once("acme", "sync"));
        started.take();
        schedule.close(Duration.ZERO);

        open().handle("sync", started::add);
        assertThat(started.take().attempt()).isEqualTo(2);
        assertThatThrownBy(() -> schedule.handle("more", slow)).hasMessage("the schedule is closed");
    }

    @Test
    void aNewerFormatIsRefused() throws Exception {
        Schedule schedule = open();
        schedule.add(Work.once("acme", "mail"));
        sql("UPDATE headroom_platform.formats SET version = 2 WHERE name = 'work'");

        assertThatThrownBy(() -> schedule.add(Work.once("acme", "mail")))
                .isInstanceOf(UnknownFormatException.class)
                .hasMessageContaining("headroom_platform.work is in format 2");
    }

    @Test
    void workThatCouldNotBeStoredAsItIsIsRefused() {
        Work work = Work.once("acme", "mail");
        assertThatThrownBy(() -> work.withPayload("a\0")).hasMessageContaining("payload");
        assertThatThrownBy(() -> work.withKey("k".repeat(201))).hasMessageContaining("0 to 200");
        assertThatThrownBy(() -> work.at(Instant.MAX)).hasMessageContaining("9999");
        assertThatThrownBy(() -> Work.once("", "mail")).hasMessageContaining("tenant");
        assertThatThrownBy(() -> Work.every("acme", "mail", Duration.ZERO)).hasMessageContaining("period");
    }
}
