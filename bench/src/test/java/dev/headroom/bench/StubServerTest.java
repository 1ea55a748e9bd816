package dev.headroom.bench;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StubServerTest {
    @ParameterizedTest
    @ValueSource(strings = {"simple", "extended"})
    void aRealDriverUnderstandsItsReplies(String protocol) throws Exception {
        try (var stub = new StubServer(1);
                Connection connection = DriverManager.getConnection("jdbc:postgresql://127.0.0.1:" + stub.port()
                        + "/bench?user=bench&sslmode=disable&preferQueryMode=" + protocol);
                Statement statement = connection.createStatement()) {
            assertThat(statement.executeUpdate("UPDATE t SET n = 1")).isEqualTo(1);
            ResultSet rows = statement.executeQuery("SELECT n FROM t");
            assertThat(rows.next()).isTrue();
            assertThat(rows.getString(1)).isEqualTo("0");
            assertThat(rows.next()).isFalse();
        }
    }

    @Test
    void clientsKeepAskingAndAMissingServerFailsTheRun() throws Exception {
        var answers = new CountDownLatch(100);
        var stub = new StubServer(1);
        try (var clients = new WireClients(new Endpoint(stub.port(), Login.TRUST, 60), 1)) {
            try (stub) {
                clients.add(3, WireClients.POINT_READ, sentAt -> answers.countDown());
                assertThat(answers.await(60, SECONDS)).isTrue();
                clients.stop();
            }
            assertThatIOException()
                    .isThrownBy(() -> clients.add(1, WireClients.POINT_READ, sentAt -> {}))
                    .withMessageStartingWith("a client failed");
        }
    }
}
