package dev.headroom.jdbc;

import static dev.headroom.jdbc.PoolFixture.SIZE;
import static dev.headroom.jdbc.PoolFixture.eventually;
import static dev.headroom.jdbc.PoolFixture.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.headroom.core.queries.QueryReport;
import dev.headroom.core.queries.QueryReport.Window;
import dev.headroom.core.queries.QueryRow;
import dev.headroom.core.queries.QueryRow.By;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class QueryStatisticsTest {
    @RegisterExtension
    final PoolFixture fixture = new PoolFixture();

    private static QueryRow row(Headroom pools, By by, String name) {
        return pools.queries(by, Window.SINCE_START, 100).rows().stream()
                .filter(row -> name.equals(
                        by == By.QUERY ? row.key().text() : row.key().name()))
                .findFirst()
                .orElseThrow(() -> new AssertionError("no row for " + name));
    }

    @Test
    void aBorrowIsChargedToItsStatementsAndItsVictimsAreCounted() throws Exception {
        Headroom pools = fixture.open(SIZE + 1);
        LaneDataSource impatient = pools.defaultTenant().reads();
        impatient.setLoginTimeout(1);
        Future<String> victim;
        try (Connection connection = pools.defaultTenant().writes().getConnection()) {
            connection.setAutoCommit(false);
            try (PreparedStatement export = connection.prepareStatement("SELECT lower(?) /*action='export'*/")) {
                export.setString(1, "secret");
                export.execute();
            }
            victim = fixture.inBackground(() -> run(pools.defaultTenant().writes(), "SELECT upper('secret')"));
            eventually(
                    () -> assertThat(pools.defaultTenant().stats().orElseThrow().waiting())
                            .isOne());
            assertThatThrownBy(impatient::getConnection).isInstanceOf(PoolSaturatedException.class);

            assertThat(pools.holders()).singleElement().satisfies(holder -> {
                assertThat(holder.query().text()).isEqualTo("SELECT lower(?)");
                assertThat(holder.tags()).containsExactly("action=export");
                assertThat(holder.thread()).isEqualTo(Thread.currentThread().getName());
                assertThat(holder.running()).isFalse();
            });
            QueryRow culprit = row(pools, By.QUERY, "SELECT lower(?)");
            assertThat(culprit.held().total() - culprit.ran().total()).isGreaterThan(900_000);
            connection.commit();
        }
        victim.get();

        assertThat(pools.holders()).isEmpty();
        assertThat(row(pools, By.QUERY, "SELECT upper(?)").waited().max()).isGreaterThan(900_000);
        assertThat(row(pools, By.QUERY, "(no statement yet)").refusals()).isOne();
        assertThat(row(pools, By.QUERY, "COMMIT").calls()).isOne();
        assertThat(row(pools, By.TAG, "action=export").calls()).isEqualTo(2);
        assertThat(pools.queries(By.QUERY, Window.LAST_MINUTE, 100).toString()).doesNotContain("secret");
    }

    @Test
    void errorsAndAbortedBorrowsCountAndInvalidTextIsNotShown() throws Exception {
        Headroom pools = fixture.open();
        LaneDataSource source = pools.defaultTenant().writes();
        for (int i = 0; i < 3; i++) {
            assertThatThrownBy(() -> run(source, "SELECT 1 / 0")).isInstanceOf(SQLException.class);
        }
        assertThatThrownBy(() -> run(source, "SELECT 'a' secret secret")).isInstanceOf(SQLException.class);
        Connection aborted = source.getConnection();
        aborted.setClientInfo("ApplicationName", "billing");
        run(aborted, "SELECT 4 / 2");
        aborted.abort(Runnable::run);

        assertThat(row(pools, By.QUERY, "SELECT ? / ?")).matches(row -> row.calls() == 4 && row.errors() == 3);
        assertThat(row(pools, By.QUERY, "(not valid SQL)").errors()).isOne();
        assertThat(row(pools, By.APPLICATION, "billing").calls()).isOne();
        assertThat(pools.holders()).isEmpty();
    }

    @Test
    void aNameIsShownOnlyOnceTheServerHasAcceptedIt() throws Exception {
        Headroom pools = fixture.open();
        LaneDataSource source = pools.defaultTenant().writes();
        assertThatThrownBy(() -> run(source, "SELECT relname FROM pg_class WHERE relname = top.secret"))
                .isInstanceOf(SQLException.class);
        assertThat(row(pools, By.QUERY, "SELECT ? FROM ? WHERE ? = ?").errors()).isOne();

        run(source, "SELECT relname FROM pg_class");
        assertThat(row(pools, By.QUERY, "SELECT relname FROM pg_class WHERE relname = ?")
                        .errors())
                .isOne();
    }

    @Test
    void theManualsExampleRuns() throws Exception {
        Headroom pools = fixture.open();
        run(pools.defaultTenant().reads(), "SELECT 1");

        QueryReport report = pools.queries(QueryRow.By.QUERY, QueryReport.Window.LAST_MINUTE, 10);
        for (QueryRow row : report.rows()) {
            System.out.printf(
                    "%.2f connections: %s%n", report.connections(row), row.key().text());
        }

        assertThat(report.rows()).anyMatch(row -> row.key().text().equals("SELECT ?"));
    }
}
