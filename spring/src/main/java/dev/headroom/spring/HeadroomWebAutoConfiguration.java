package dev.headroom.spring;

import static dev.headroom.spring.StarterSettings.TENANT_HEADER;
import static dev.headroom.spring.StarterSettings.TENANT_PATTERN;
import static dev.headroom.spring.StarterSettings.property;

import dev.headroom.core.settings.PoolSettings;
import dev.headroom.core.settings.PoolSettings.TenantSource;
import dev.headroom.core.settings.Settings;
import dev.headroom.core.settings.SettingsException;
import dev.headroom.jdbc.TenantResolver;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import java.util.EnumSet;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;

/** The tenant of a request, and the replies to a full pool or an outage. */
@AutoConfiguration(after = HeadroomAutoConfiguration.class)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
@ConditionalOnBean(HeadroomProperties.class)
public final class HeadroomWebAutoConfiguration {
    /** Outside nearly everything, but inside the filter that records a request's status. */
    private static final int PROBLEMS_ORDER = Ordered.HIGHEST_PRECEDENCE + 10;

    /** After Spring Security, so that a resolver can ask who is calling. */
    private static final int RESOLVER_ORDER = -90;

    @Bean
    ProblemReplies headroomProblemReplies(HeadroomProperties properties) {
        return new ProblemReplies(properties.settings().get(StarterSettings.PROBLEM_REPLIES));
    }

    @Bean
    FilterRegistrationBean<Filter> headroomProblemFilter(ProblemReplies replies) {
        return registration(replies, PROBLEMS_ORDER);
    }

    /** The filters ahead of the tenant's, such as Spring Security's, work for the default tenant. */
    @Bean
    FilterRegistrationBean<Filter> headroomDefaultTenantFilter() {
        Filter filter = (request, response, chain) -> {
            try (CurrentTenant.Scope scope = CurrentTenant.enterUnlessKnown()) {
                chain.doFilter(request, response);
            }
        };
        return registration(filter, Ordered.HIGHEST_PRECEDENCE);
    }

    @Bean
    FilterRegistrationBean<Filter> headroomTenantFilter(
            HeadroomProperties properties,
            ObjectProvider<RequestTenantResolver> own,
            ObjectProvider<TenantResolver> locator) {
        Optional<RequestTenantResolver> header = header(properties.settings(), locator.getIfAvailable() != null);
        Optional<RequestTenantResolver> bean = Optional.ofNullable(own.getIfAvailable());
        if (header.isPresent() && bean.isPresent()) {
            throw new SettingsException(
                    property(TENANT_HEADER) + " and a RequestTenantResolver bean both choose the tenant. Keep one.");
        }
        Optional<RequestTenantResolver> chosen = header.or(() -> bean);
        RequestTenantResolver resolver = chosen.orElse(request -> Optional.empty());
        FilterRegistrationBean<Filter> registration = registration(
                new TenantFilter(resolver), resolver instanceof Ordered ordered ? ordered.getOrder() : RESOLVER_ORDER);
        registration.setEnabled(chosen.isPresent());
        return registration;
    }

    private static Optional<RequestTenantResolver> header(Settings settings, boolean ownLocator) {
        Optional<String> header = settings.find(TENANT_HEADER);
        Optional<Predicate<String>> allowed = settings.find(TENANT_PATTERN).map(Pattern::asMatchPredicate);
        if (header.isEmpty() && allowed.isPresent()) {
            throw new SettingsException(property(TENANT_PATTERN) + " needs " + property(TENANT_HEADER) + ".");
        }
        boolean listed = ownLocator || settings.get(PoolSettings.TENANT_SOURCE) == TenantSource.REGISTRY;
        if (header.isPresent() && allowed.isEmpty() && !listed) {
            throw new SettingsException(property(TENANT_HEADER) + " would let a client name any database on the server."
                    + " Say which with " + property(TENANT_PATTERN) + ", such as tenant_[a-z0-9]+, or list the tenants"
                    + " with " + property(PoolSettings.TENANT_SOURCE) + "=registry or a TenantResolver bean.");
        }
        return header.map(name -> new HeaderTenantResolver(name, allowed.orElse(tenant -> true)));
    }

    private static FilterRegistrationBean<Filter> registration(Filter filter, int order) {
        FilterRegistrationBean<Filter> registration = new FilterRegistrationBean<>(filter);
        registration.setOrder(order);
        registration.setDispatcherTypes(EnumSet.of(DispatcherType.REQUEST, DispatcherType.ASYNC, DispatcherType.ERROR));
        return registration;
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.web.servlet.HandlerExceptionResolver")
    static class Mvc {
        @Bean
        MvcProblemResolver headroomProblemResolver(ProblemReplies replies) {
            return new MvcProblemResolver(replies);
        }
    }
}
