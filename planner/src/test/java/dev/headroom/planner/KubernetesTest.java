package dev.headroom.planner;

import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.planner.Plan.Verdict;
import dev.headroom.planner.model.Scenario;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class KubernetesTest extends Project {
    private static final String SCALER = """
            ---
            kind: HorizontalPodAutoscaler
            spec: { scaleTargetRef: { kind: Deployment, name: api }, minReplicas: 2, maxReplicas: 4 }
            """;

    private static String deployment(String spec, String container) {
        return """
                kind: Deployment
                metadata: { name: api }
                spec:
                  %s
                  template:
                    spec:
                      containers:
                        - { image: "nginx:1" }
                        - { image: shop, %s }
                """.formatted(spec, container);
    }

    @Test
    void showsTheMaximumTheSurgeAndTheBound() {
        write("k8s/api.yaml", deployment("", "") + SCALER);

        assertThat(settles(plan("--limit 10"))).containsExactly("--pool api=N");
        assertThat(rows(plan("--pool api=1"))).isEqualTo("2 4 4 5 8");
        assertThat(plan("--pool api=1 --limit 10").fleet().firstToBreak()).contains(Scenario.BOUND);
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", textBlock = """
            strategy: { type: Recreate } => 10 10 10 10
            strategy: { rollingUpdate: { maxSurge: 1 } } => 10 10 10 11 20
            strategy: { rollingUpdate: { maxSurge: 33% } } => 10 10 10 14 20
            """)
    void followsTheStrategy(String strategy, String expected) {
        write("api.yml", deployment("replicas: 10\n  " + strategy, ""));

        assertThat(rows(plan("--pool api=1"))).isEqualTo(expected);
    }

    @Test
    void aTemplatesVariablesConfigureTheApplication() {
        write("config/puma.rb", PUMA);
        write("config/database.yml", "production:\n  pool: 30\n");
        write(
                "config/deploy/api.yaml.erb",
                deployment(
                        "<% if environment == 'staging' %>replicas: 3<% end %>",
                        "args: [puma], env: [{ name: WEB_CONCURRENCY, value: \"<%= environment == 'production' ? 8 : 2 %>\" }]"));
        Plan plan = plan("--limit 500");

        assertThat(workload(plan, "api").demand()).hasToString("40");
        assertThat(workload(plan, "api").ceiling()).hasToString("240");
        assertThat(settles(plan)).containsExactly("--scale api=N");
    }

    @Test
    void variablesFromElsewhereAreUnknownUntilTheirConfigMapIsHere() {
        write("app/config/puma.rb", PUMA);
        write("app/config/database.yml", DATABASE);
        write("k8s/api.yaml", deployment("replicas: 1", "envFrom: [{ configMapRef: { name: sizes } }]"));
        assertThat(settles(plan("--limit 99")))
                .contains("--env WEB_CONCURRENCY=VALUE", "--env RAILS_MAX_THREADS=VALUE");
        assertThat(demand("api", "--env WEB_CONCURRENCY= --env RAILS_MAX_THREADS="))
                .isEqualTo("10");

        write("k8s/sizes.yaml", "kind: ConfigMap\nmetadata: { name: sizes }\ndata: { WEB_CONCURRENCY: '3' }\n");
        assertThat(rows(plan(""))).isEqualTo("15 15 15 30 30");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "kustomization.yaml=replicas: [{ name: api, count: 99 }]",
                "chart.yaml=kind: Deployment\nspec: {{ .Values.spec }}",
                "twin.yaml=kind: Deployment\nmetadata: { name: api }"
            })
    void manifestsThatSomethingElseChangesNeverPass(String file) {
        write("api.yaml", deployment("replicas: 1", ""));
        assertThat(plan("--pool api=1 --limit 99").verdict()).isEqualTo(Verdict.FITS);

        write(file.split("=", 2)[0], file.split("=", 2)[1]);
        assertThat(plan("--pool api=1 --limit 99").verdict()).isEqualTo(Verdict.CANNOT_TELL);
    }
}
