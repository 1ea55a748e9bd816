package dev.headroom.spring;

import java.util.stream.Stream;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.task.SimpleAsyncTaskExecutorBuilder;
import org.springframework.boot.task.ThreadPoolTaskExecutorBuilder;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.support.CompositeTaskDecorator;

/**
 * Carries the tenant onto the executors that Boot builds. Asynchronous work would otherwise land in the default tenant's
 * database. A decorator bean would not do: beside one of the application's, Boot 3 would apply neither.
 */
record TenantTasks(ObjectProvider<TaskDecorator> decorators) implements BeanPostProcessor {
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof ThreadPoolTaskExecutorBuilder builder && name.equals("threadPoolTaskExecutorBuilder")) {
            return builder.taskDecorator(decorator());
        }
        if (bean instanceof SimpleAsyncTaskExecutorBuilder builder
                && name.startsWith("simpleAsyncTaskExecutorBuilder")) {
            return builder.taskDecorator(decorator());
        }
        return bean;
    }

    /** Around those that Boot has chosen, which it does differently in 3 and in 4. */
    private TaskDecorator decorator() {
        Stream<TaskDecorator> own = SpringBootVersion.getVersion().startsWith("3.")
                ? Stream.ofNullable(decorators.getIfUnique())
                : decorators.orderedStream();
        return new CompositeTaskDecorator(Stream.concat(own, Stream.<TaskDecorator>of(CurrentTenant::carry))
                .toList());
    }
}
