package dev.headroom.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.embedded.EmbeddedServer;
import jakarta.persistence.EntityManager;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;

@Tag("external")
class ReplicasTest {
    private static final String WHERE = "SELECT current_setting('test.server') FROM gadget WHERE id = ?";

    @EnableAutoConfiguration
    @Import(Gadgets.class)
    static class Service {}

    static class Gadgets {
        private final EntityManager entities;
        private final JdbcTemplate jdbc;

        Gadgets(EntityManager entities, JdbcTemplate jdbc) {
            this.entities = entities;
            this.jdbc = jdbc;
        }

        @Transactional
        public long add() {
            Gadget gadget = new Gadget();
            entities.persist(gadget);
            return gadget.id;
        }

        /** A transaction that has once needed the primary stays there, so this tells of Hibernate's reads too. */
        @Transactional(readOnly = true)
        public String find(long id) {
            assertThat(entities.createQuery("from Gadget where id = :id", Gadget.class)
                            .setParameter("id", id)
                            .getResultList())
                    .hasSize(1);
            entities.clear();
            assertThat(entities.find(Gadget.class, id)).isNotNull();
            return jdbc.queryForObject(WHERE, String.class, id);
        }

        @Transactional
        public String findForUpdate(long id) {
            return jdbc.queryForObject(WHERE, String.class, id);
        }
    }

    @Test
    void aReadOnlyTransactionFindsOnTheReplicaWhatWasJustWritten() throws Exception {
        try (EmbeddedServer primary = EmbeddedServer.start(Map.of("test.server", "primary"));
                EmbeddedServer replica = primary.startReplica(Map.of("test.server", "replica"));
                App app = new App(
                        Service.class,
                        "spring.datasource.url=jdbc:postgresql://127.0.0.1:%d,127.0.0.1:%d/postgres"
                                .formatted(primary.port(), replica.port()),
                        App.USER,
                        App.NO_WEB,
                        "spring.jpa.hibernate.ddl-auto=create",
                        "headroom.database.read-from-replicas=true")) {
            Gadgets gadgets = app.bean(Gadgets.class);

            // The first reads show the pool what the names mean, while it finds the replica.
            assertThat(Stream.generate(() -> gadgets.find(gadgets.add()))
                            .limit(5000)
                            .anyMatch("replica"::equals))
                    .isTrue();
            assertThat(gadgets.findForUpdate(gadgets.add())).isEqualTo("primary");
        }
    }
}
