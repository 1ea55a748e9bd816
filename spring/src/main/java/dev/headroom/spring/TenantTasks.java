package dev.headroom.spring;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import java.util.stream.Stream;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.task.SimpleAsyncTaskExecutorBuilder;
import org.springframework.boot.task.ThreadPoolTaskExecutorBuilder;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.support.CompositeTaskDecorator;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.util.ReflectionUtils;

/**
 * Carries the tenant onto the executors that Boot builds, and those that are beans. Asynchronous work would otherwise
 * land in the default tenant's database. A decorator bean would not do: beside one of the application's, Boot 3 would
 * apply neither.
 */
record TenantTasks(ObjectProvider<TaskDecorator> decorators) implements BeanPostProcessor {
    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof ThreadPoolTaskExecutor executor) {
            executor.setTaskDecorator(around(decoratorOf(executor, ThreadPoolTaskExecutor.class)));
        } else if (bean instanceof SimpleAsyncTaskExecutor executor) {
            executor.setTaskDecorator(around(decoratorOf(executor, SimpleAsyncTaskExecutor.class)));
        }
        return bean;
    }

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
        return around(
                SpringBootVersion.getVersion().startsWith("3.")
                        ? Stream.ofNullable(decorators.getIfUnique())
                        : decorators.orderedStream());
    }

    /** Spring has a setter for it and no getter. */
    private static <T> Stream<TaskDecorator> decoratorOf(T executor, Class<T> type) {
        Field field = requireNonNull(ReflectionUtils.findField(type, "taskDecorator"));
        ReflectionUtils.makeAccessible(field);
        return Stream.ofNullable((TaskDecorator) ReflectionUtils.getField(field, executor));
    }

    private static TaskDecorator around(Stream<TaskDecorator> own) {
        return new CompositeTaskDecorator(Stream.concat(own, Stream.<TaskDecorator>of(CurrentTenant::carry))
                .toList());
    }
}
