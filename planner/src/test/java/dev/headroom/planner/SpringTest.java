package dev.headroom.planner;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SpringTest extends Project {
    private static final String RESOURCES = "src/main/resources/";

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", textBlock = """
            server.port=1 => 10
            spring.datasource.hikari.maximum-pool-size=7 => 7
            spring.datasource.hikari.maximumPoolSize : 7 => 7
            spring.datasource.hikari.maximum-pool-size=${POOL:${OTHER:6}} => 6
            spring.datasource.hikari.maximum-pool-size=${POOL} => ?
            spring.datasource.hikari.maximum-pool-size=${spring.datasource.hikari.maximum-pool-size} => ?
            spring.datasource.maximum-pool-size=7 => 10
            spring.datasource.url=jdbc:mysql://a/b => ?
            spring.datasource.type=org.apache.tomcat.jdbc.pool.DataSource => 100
            spring.config.import=configserver: => ?
            spring.datasource.hikari=maximum-pool-size:17 => ?
            headroom.tenancy.databases.max-connections=2 => 96
            """)
    void readsThePool(String property, String expected) {
        write(RESOURCES + "application.properties", property);

        assertThat(demand("web", "")).isEqualTo(expected);
    }

    @Test
    void theProfileIsAskedForOnlyIfItMatters() {
        write(
                RESOURCES + "application.yml",
                "spring:\n  profiles:\n    active: @profile@\n    group:\n      live: [prod]\n");
        write(RESOURCES + "application-dev.yml", "spring.datasource.hikari.maximum-pool-size: 2\n");
        assertThat(demand("web", "")).isEqualTo("10");

        write(RESOURCES + "application-prod.yml", """
                spring.datasource.hikari.maximum-pool-size: 30
                ---
                spring.config.activate.on-profile: big & !small
                spring.datasource.hikari.maximum-pool-size: 60
                """);
        assertThat(settles(plan("--limit 99 --scale 1"))).containsExactly("--env SPRING_PROFILES_ACTIVE=NAME");
        assertThat(demand("web", "--env SPRING_PROFILES_ACTIVE=dev")).isEqualTo("2");
        assertThat(demand("web", "--env SPRING_PROFILES_ACTIVE=live")).isEqualTo("30");
        assertThat(demand("web", "--env SPRING_PROFILES_ACTIVE=prod,big")).isEqualTo("60");
        assertThat(demand("web", "--env SPRING_DATASOURCE_HIKARI_MAXIMUMPOOLSIZE=4"))
                .isEqualTo("4");
    }

    @Test
    void dataSourcesAndApplicationsAddUp() {
        write("a/" + RESOURCES + "application.yml", """
                app.datasource:
                  one: { jdbc-url: "jdbc:postgresql://a/b", maximum-pool-size: 3 }
                  two: { url: "jdbc:postgresql://a/c" }
                """);
        write("b/config/database.yml", DATABASE);

        assertThat(rows(plan("--scale a/web=2,b/web=3 --deploy a/web=recreate --other 4")))
                .isEqualTo("45 45 45 60");
    }

    @Test
    void anAcquireTimeoutAboveTheRequestsIsAMistake() {
        write(RESOURCES + "application.properties", "");

        assertThat(mistakes(plan("--request-timeout 10s"))).containsExactly("acquire-timeout");
        assertThat(mistakes(plan("--request-timeout 1m"))).isEmpty();
    }
}
