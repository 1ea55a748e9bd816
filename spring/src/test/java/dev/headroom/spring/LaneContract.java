package dev.headroom.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_REQUIRED;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_REQUIRES_NEW;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_SUPPORTS;

import dev.headroom.jdbc.Headroom;
import dev.headroom.jdbc.PoolSaturatedException;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** What holds under every transaction manager. The pool has 8 connections, of which reads may hold 6. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class LaneContract {
    static final String POOL = "spring.datasource.hikari.maximum-pool-size=8";
    static final String DEADLINE = "spring.datasource.hikari.connection-timeout=1500";
    static final int READ_SHARE = 6;

    App app;

    abstract App start() throws Exception;

    @BeforeAll
    void startApp() throws Exception {
        app = start();
    }

    @AfterAll
    void stopApp() {
        app.close();
    }

    AutoCloseable fullReadLane() throws Exception {
        return App.hold(app.bean(Headroom.class).defaultTenant().reads(), READ_SHARE);
    }

    <T> T inTransaction(boolean readOnly, int propagation, Supplier<T> body) {
        TransactionTemplate template = new TransactionTemplate(app.bean(PlatformTransactionManager.class));
        template.setReadOnly(readOnly);
        template.setPropagationBehavior(propagation);
        return template.execute(status -> body.get());
    }

    String select(String expression) {
        return app.bean(JdbcTemplate.class).queryForObject("SELECT " + expression, String.class);
    }

    private String backend() {
        return select("pg_backend_pid()");
    }

    @Test
    void aReadOnlyTransactionWaitsInTheReadLaneAndAWriteDoesNot() throws Exception {
        try (AutoCloseable readers = fullReadLane()) {
            assertThatThrownBy(() -> inTransaction(true, PROPAGATION_REQUIRED, this::backend))
                    .hasRootCauseInstanceOf(PoolSaturatedException.class);
            assertThat(inTransaction(false, PROPAGATION_REQUIRED, () -> select("'written'")))
                    .isEqualTo("written");
            assertThat(select("'outside'")).isEqualTo("outside");
        }
    }

    @Test
    void aReadOnlyScopeThatBeginsNoTransactionIsARead() {
        assertThat(inTransaction(true, PROPAGATION_SUPPORTS, TransactionLanes::current))
                .hasToString("READ");
        assertThat(TransactionLanes.current()).hasToString("WRITE");
    }

    @Test
    void aReadOnlyTransactionIsReadOnlyOnTheServerAndTheNextIsNot() {
        Supplier<String> readOnly = () -> select("current_setting('transaction_read_only')");
        assertThat(inTransaction(true, PROPAGATION_REQUIRED, readOnly)).isEqualTo("on");
        assertThat(inTransaction(false, PROPAGATION_REQUIRED, readOnly)).isEqualTo("off");
    }

    @Test
    void theReadsThatAWriteNeedsStayOnItsConnectionOrUseTheReserve() throws Exception {
        try (AutoCloseable readers = fullReadLane()) {
            inTransaction(false, PROPAGATION_REQUIRED, () -> {
                assertThat(inTransaction(true, PROPAGATION_REQUIRED, this::backend))
                        .isEqualTo(backend());
                assertThat(inTransaction(true, PROPAGATION_REQUIRES_NEW, this::backend))
                        .isNotEqualTo(backend());
                return null;
            });
        }
    }

    @Test
    void theTenantCannotChangeInsideATransaction() {
        assertThatThrownBy(() -> inTransaction(false, PROPAGATION_REQUIRED, () -> CurrentTenant.enter("acme")))
                .hasMessageContaining("the tenant cannot change");
        assertThat(select("current_database()")).isEqualTo("main");
    }

    @Test
    void aScopeReachesItsTenantAndEnds() {
        JdbcTemplate jdbc = app.bean(JdbcTemplate.class);
        String database;
        try (CurrentTenant.Scope scope = CurrentTenant.enter("acme")) {
            database = jdbc.queryForObject("SELECT current_database()", String.class);
        }
        assertThat(database).isEqualTo("acme");
        assertThat(select("current_database()")).isEqualTo("main");
    }
}
