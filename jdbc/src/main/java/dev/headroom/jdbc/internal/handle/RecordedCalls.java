package dev.headroom.jdbc.internal.handle;

import dev.headroom.sql.Moments;
import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.PreparedStatement;
import java.sql.Statement;
import java.util.Calendar;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The parameters and properties that a statement has been given, to be given again to the driver's on whichever server it runs. */
final class RecordedCalls {
    private static final Set<Class<?>> IMMUTABLE = Set.of(
            String.class,
            Boolean.class,
            Character.class,
            Byte.class,
            Short.class,
            Integer.class,
            Long.class,
            Float.class,
            Double.class,
            BigDecimal.class,
            BigInteger.class,
            UUID.class);

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Call(Method method, Object[] arguments) {}

    /** By a parameter's index, or else by the method's name. */
    private final Map<Object, Call> calls = new LinkedHashMap<>();

    /** Returns false if it is no such call, or has an argument that could change or be used up, as a stream can. */
    boolean record(Method method, Object[] arguments) {
        String name = method.getName();
        if (name.equals("clearParameters")) {
            calls.keySet().removeIf(Integer.class::isInstance);
            return true;
        }
        if (!name.startsWith("set") && !name.equals("closeOnCompletion")) {
            return false;
        }
        Object[] copies = arguments.clone();
        for (int i = 0; i < copies.length; i++) {
            if (copies[i] != null) {
                Object copy = copyOf(copies[i]);
                if (copy == null) {
                    return false;
                }
                copies[i] = copy;
            }
        }
        calls.put(method.getDeclaringClass() == PreparedStatement.class ? copies[0] : name, new Call(method, copies));
        return true;
    }

    @SuppressWarnings("JavaUtilDate") // JDBC's own times are dates.
    private static @Nullable Object copyOf(Object value) {
        if (isImmutable(value.getClass())) {
            return value;
        } else if (value instanceof Date date) {
            return date.clone();
        } else if (value instanceof Calendar calendar) {
            return calendar.clone();
        } else if (value instanceof byte[] bytes) {
            return bytes.clone();
        }
        return value instanceof Object[] array && isImmutable(array.getClass().getComponentType())
                ? array.clone()
                : null;
    }

    private static boolean isImmutable(Class<?> type) {
        return IMMUTABLE.contains(type)
                || type.isEnum()
                || type.getPackageName().equals("java.time");
    }

    /** What a setter such as setMaxRows was last given, or null. */
    @Nullable
    Object valueOf(String setter) {
        Call call = calls.get(setter);
        return call == null ? null : call.arguments[0];
    }

    boolean mayNameTheMoment() {
        return calls.values().stream()
                .anyMatch(call -> call.arguments.length > 1
                        && call.arguments[1] instanceof String text
                        && Moments.areNamedIn(text));
    }

    void replayOn(Statement statement) throws Throwable {
        for (Call call : calls.values()) {
            ReflectiveHandle.call(statement, call.method, call.arguments);
        }
    }
}
