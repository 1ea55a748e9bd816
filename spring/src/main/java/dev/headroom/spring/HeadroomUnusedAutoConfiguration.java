package dev.headroom.spring;

import java.util.List;
import org.slf4j.LoggerFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;

/** Says so when Headroom has stood aside without being told to. */
@AutoConfiguration(after = HeadroomAutoConfiguration.class)
@ConditionalOnMissingBean(HeadroomProperties.class)
@ConditionalOnProperty(name = "headroom.enabled", matchIfMissing = true)
@Lazy(false)
public final class HeadroomUnusedAutoConfiguration {
    HeadroomUnusedAutoConfiguration(Environment environment) {
        List<String> idle = Property.under(environment, StarterSettings.PREFIX).stream()
                .map(Property::name)
                .toList();
        LoggerFactory.getLogger(HeadroomAutoConfiguration.class)
                .warn(
                        "Headroom's starter does not supply the DataSource: the application has one of its own, names"
                                + " another pool or has no PostgreSQL URL.{}",
                        idle.isEmpty() ? "" : " So these have no effect: " + String.join(", ", idle));
    }
}
