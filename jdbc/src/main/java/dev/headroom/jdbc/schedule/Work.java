package dev.headroom.jdbc.schedule;

import dev.headroom.core.settings.ValueTypes;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Something to do for a tenant. The schedule holds one item for each tenant, kind and key.
 *
 * @param tenant null for the default tenant
 * @param kind chooses the handler
 * @param payload text for the handler
 * @param dueAt by the database's clock; null for at once
 * @param period null for work that runs once
 */
public record Work(
        @Nullable String tenant,
        String kind,
        String key,
        String payload,
        @Nullable Instant dueAt,
        @Nullable Duration period) {
    /** Three of these, at four bytes a character, fit one entry of an index. */
    private static final int LONGEST_NAME = 200;

    private static final int LONGEST_PAYLOAD = 1 << 20;
    private static final Instant LATEST = Instant.parse("9999-01-01T00:00:00Z");

    /** A NUL or half a surrogate pair would be refused or changed on its way into a text column. */
    private static final Pattern UNSTORABLE = Pattern.compile("[\\x00\\p{Cs}]");

    public Work {
        if (tenant != null) {
            requireText("tenant", tenant, 1, LONGEST_NAME);
        }
        requireKind(kind);
        requireText("key", key, 0, LONGEST_NAME);
        requireText("payload", payload, 0, LONGEST_PAYLOAD);
        if (dueAt != null) {
            if (dueAt.isBefore(Instant.EPOCH) || dueAt.isAfter(LATEST)) {
                throw new IllegalArgumentException("work must be due between 1970 and 9999, not at " + dueAt);
            }
            dueAt = dueAt.truncatedTo(ChronoUnit.MICROS);
        }
        if (period != null) {
            if (period.compareTo(Duration.ofMillis(1)) < 0 || period.compareTo(ValueTypes.LONGEST) > 0) {
                throw new IllegalArgumentException("the period of work must be from 1ms to 3650d, not " + period);
            }
            period = period.truncatedTo(ChronoUnit.MILLIS);
        }
    }

    /** Work to run once, now unless {@link #at} says otherwise. Its key is random, so it replaces no other. */
    public static Work once(@Nullable String tenant, String kind) {
        return new Work(tenant, kind, UUID.randomUUID().toString(), "", null, null);
    }

    /** Work to run now, and then after each period. Its key is empty, so every process may declare it at start-up. */
    public static Work every(@Nullable String tenant, String kind, Duration period) {
        return new Work(tenant, kind, "", "", null, period);
    }

    /** When the work is due, or first due. */
    public Work at(Instant time) {
        return new Work(tenant, kind, key, payload, time, period);
    }

    public Work withKey(String newKey) {
        return new Work(tenant, kind, newKey, payload, dueAt, period);
    }

    public Work withPayload(String newPayload) {
        return new Work(tenant, kind, key, newPayload, dueAt, period);
    }

    static void requireKind(String kind) {
        requireText("kind", kind, 1, LONGEST_NAME);
    }

    private static void requireText(String part, String text, int shortest, int longest) {
        if (text.length() < shortest
                || text.length() > longest
                || UNSTORABLE.matcher(text).find()) {
            throw new IllegalArgumentException("the " + part + " of work must be " + shortest + " to " + longest
                    + " characters of Unicode text, with no NUL");
        }
    }

    /** Leaves out the key and the payload, which are the application's data. */
    @Override
    public String toString() {
        return "work " + ValueTypes.quote(kind) + " of "
                + (tenant == null ? "the default tenant" : "tenant " + ValueTypes.quote(tenant));
    }
}
