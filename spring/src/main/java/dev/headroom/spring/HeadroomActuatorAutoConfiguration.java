package dev.headroom.spring;

import dev.headroom.jdbc.Headroom;
import dev.headroom.jdbc.HeadroomMetrics;
import dev.headroom.jdbc.HeadroomTracing;
import io.opentelemetry.api.OpenTelemetry;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadataProvider;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Meters, spans, and a {@code db} health indicator in place of Boot's, which would call a full pool down. */
@AutoConfiguration(
        after = HeadroomAutoConfiguration.class,
        beforeName = {
            "org.springframework.boot.actuate.autoconfigure.jdbc.DataSourceHealthContributorAutoConfiguration",
            "org.springframework.boot.jdbc.autoconfigure.health.DataSourceHealthContributorAutoConfiguration"
        })
@ConditionalOnBean(HeadroomProperties.class)
public final class HeadroomActuatorAutoConfiguration {
    @Bean
    DataSourcePoolMetadataProvider headroomPoolMetadata(Headroom pools) {
        return source -> HeadroomDataSource.isBehind(source) ? new DefaultPoolMetadata(pools) : null;
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "io.micrometer.core.instrument.binder.MeterBinder")
    static class Meters {
        @Bean
        HeadroomMetrics headroomMetrics(Headroom pools) {
            return new HeadroomMetrics(pools);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(
            name = {
                "io.micrometer.core.instrument.Tag",
                "org.springframework.boot.actuate.metrics.cache.CacheMeterBinderProvider"
            })
    static class Boot3CacheMeters {
        @Bean
        CacheMeters.Boot3 headroomCacheMeters(ListableBeanFactory beans) {
            return new CacheMeters.Boot3(beans);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(
            name = {
                "io.micrometer.core.instrument.Tag",
                "org.springframework.boot.cache.metrics.CacheMeterBinderProvider"
            })
    static class Boot4CacheMeters {
        @Bean
        CacheMeters.Boot4 headroomCacheMeters(ListableBeanFactory beans) {
            return new CacheMeters.Boot4(beans);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(
            name = "org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint")
    static class Queries {
        @Bean
        @ConditionalOnAvailableEndpoint
        QueriesEndpoint headroomQueriesEndpoint(Headroom pools) {
            return new QueriesEndpoint(pools);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "io.opentelemetry.api.OpenTelemetry")
    static class Spans {
        /** Late, since an exporter's own beans may need the database. */
        @Bean
        SmartInitializingSingleton headroomTracing(Headroom pools, ObjectProvider<OpenTelemetry> telemetry) {
            return () -> {
                OpenTelemetry bean = telemetry.getIfUnique();
                if (bean == null) {
                    HeadroomTracing.install(pools);
                } else {
                    HeadroomTracing.install(pools, bean);
                }
            };
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(
            name = "org.springframework.boot.actuate.autoconfigure.health.ConditionalOnEnabledHealthIndicator")
    static class Boot3Health {
        @Bean
        @ConditionalOnMissingBean(name = {"dbHealthIndicator", "dbHealthContributor"})
        @org.springframework.boot.actuate.autoconfigure.health.ConditionalOnEnabledHealthIndicator("db")
        org.springframework.boot.actuate.health.HealthIndicator dbHealthIndicator(Headroom pools) {
            return () -> {
                DatabaseHealth health = DatabaseHealth.of(pools);
                return org.springframework.boot.actuate.health.Health.status(health.up() ? "UP" : "DOWN")
                        .withDetails(health.details())
                        .build();
            };
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.health.contributor.HealthIndicator")
    static class Boot4Health {
        @Bean
        @ConditionalOnMissingBean(name = {"dbHealthIndicator", "dbHealthContributor"})
        @org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator("db")
        org.springframework.boot.health.contributor.HealthIndicator dbHealthIndicator(Headroom pools) {
            return () -> {
                DatabaseHealth health = DatabaseHealth.of(pools);
                return org.springframework.boot.health.contributor.Health.status(health.up() ? "UP" : "DOWN")
                        .withDetails(health.details())
                        .build();
            };
        }
    }
}
