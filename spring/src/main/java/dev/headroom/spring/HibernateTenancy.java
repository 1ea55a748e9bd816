package dev.headroom.spring;

import java.util.Map;
import org.hibernate.cfg.MultiTenancySettings;
import org.hibernate.context.spi.CurrentTenantIdentifierResolver;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.orm.jpa.AbstractEntityManagerFactoryBean;

/**
 * Tells Hibernate the tenant. It would otherwise hand out ids from one tenant's sequence in another's database, and
 * serve one tenant's rows to another from its second-level cache.
 */
final class HibernateTenancy implements BeanPostProcessor {
    private final ListableBeanFactory beans;

    HibernateTenancy(ListableBeanFactory beans) {
        this.beans = beans;
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof AbstractEntityManagerFactoryBean factory
                && beans.getBeanNamesForType(CurrentTenantIdentifierResolver.class, true, false).length == 0) {
            Map<String, Object> properties = factory.getJpaPropertyMap();
            properties.putIfAbsent(MultiTenancySettings.MULTI_TENANT_IDENTIFIER_RESOLVER, new Resolver());
        }
        return bean;
    }

    private static final class Resolver implements CurrentTenantIdentifierResolver<String> {
        /** Null for the default tenant, so that an application without tenants sees no difference. */
        @Override
        public @Nullable String resolveCurrentTenantIdentifier() {
            return CurrentTenant.nameOrNull();
        }

        @Override
        public boolean validateExistingCurrentSessions() {
            return true;
        }
    }
}
