package dev.headroom.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;

@Tag("external")
class QueriesEndpointTest {
    @EnableAutoConfiguration
    static class Plain {}

    @Test
    void itNamesTheHolderAndItsQueryWithoutItsValues() throws Exception {
        try (App app = new App(Plain.class, App.URL, App.USER, App.NO_JPA);
                Connection held = app.bean(javax.sql.DataSource.class).getConnection()) {
            held.createStatement().execute("SELECT lower('secret') /*action='export'*/");

            assertThat(app.get("/actuator/headroomqueries").body())
                    .containsPattern(
                            "\"holders\":\\[\\{\"tenant\":\"main\".*?\"query\":\"SELECT lower\\(\\?\\)\",\"tags\":\\[\"action=export\"]")
                    .contains("\"tag\":\"action=export\"", "\"calls\":1", "\"holdMicros\":{\"max\":")
                    .doesNotContain("secret");
        }
    }
}
