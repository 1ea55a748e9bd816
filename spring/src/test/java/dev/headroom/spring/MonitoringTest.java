package dev.headroom.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.jdbc.Headroom;
import io.opentelemetry.api.OpenTelemetry;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.context.Scope;
import io.opentelemetry.sdk.OpenTelemetrySdk;
import io.opentelemetry.sdk.testing.exporter.InMemorySpanExporter;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;

@Tag("external")
class MonitoringTest {
    private static final InMemorySpanExporter SPANS = InMemorySpanExporter.create();

    @EnableAutoConfiguration
    static class Traced {
        @Bean
        OpenTelemetry telemetry() {
            return OpenTelemetrySdk.builder()
                    .setTracerProvider(SdkTracerProvider.builder()
                            .addSpanProcessor(SimpleSpanProcessor.create(SPANS))
                            .build())
                    .build();
        }
    }

    @Test
    void aWaitIsASpanAndIsInTheActuatorsHistogram() throws Exception {
        try (App app =
                new App(Traced.class, App.URL, App.USER, App.NO_JPA, "management.metrics.tags.application=shop")) {
            Span request = app.bean(OpenTelemetry.class)
                    .getTracer("test")
                    .spanBuilder("GET")
                    .startSpan();
            try (Scope scope = request.makeCurrent()) {
                // The tenant has no connection yet, so this waits for one to open.
                app.bean(Headroom.class).tenant("acme").reads().getConnection().close();
            }

            assertThat(SPANS.getFinishedSpanItems()).singleElement().satisfies(span -> {
                assertThat(span.getName()).isEqualTo("headroom.checkout");
                assertThat(span.getParentSpanContext()).isEqualTo(request.getSpanContext());
            });
            assertThat(app.get("/actuator/prometheus").body())
                    .contains(
                            "# TYPE headroom_pool_wait_seconds histogram",
                            "headroom_pool_wait_seconds_bucket{application=\"shop\",kind=\"named\",lane=\"read\","
                                    + "tenant=\"acme\",le=\"1.0E-4\"} 0",
                            "# TYPE headroom_pool_refusals_total counter",
                            "headroom_tenant_overdue_wakes{application=\"shop\"} 0");
        }
    }
}
