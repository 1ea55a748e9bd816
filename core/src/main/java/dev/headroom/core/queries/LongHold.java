package dev.headroom.core.queries;

import dev.headroom.core.report.LogFields;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/**
 * A transaction that has held its connection for too long. As text it is the line for the log.
 *
 * @param query the statement that it is running, or else the last that it ran
 * @param notLogged how many since the last line were left out
 */
public record LongHold(
        String client, Caller caller, Query query, Tags tags, State state, long heldMillis, long notLogged)
        implements LogFields {
    public enum State {
        RUNNING,
        IDLE_IN_TRANSACTION,
        ENDED
    }

    @Override
    public Map<String, Object> fields() {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("event", "long_hold");
        fields.put("database", caller.database);
        fields.put("user", caller.user);
        fields.put("application_name", caller.application);
        fields.put("state", state.name().toLowerCase(Locale.ROOT));
        fields.put("held_ms", heldMillis);
        fields.put("query_id", query.hexId());
        fields.put("tags", tags.pairs());
        fields.put("query", query.text());
        return fields;
    }

    @Override
    public String toString() {
        String what = switch (state) {
            case RUNNING -> "has held a connection for %d ms, and is running";
            case IDLE_IN_TRANSACTION -> "has held a connection for %d ms, and is idle in a transaction after";
            case ENDED -> "held a connection for %d ms, until the end of";
        };
        return "long hold: %s %s query %s; application_name: %s; tags: %s; text: %s%s"
                .formatted(
                        client,
                        what.formatted(heldMillis),
                        query.hexId(),
                        caller.application.isEmpty() ? "none" : caller.application,
                        tags.isEmpty() ? "none" : tags,
                        query.text(),
                        notLogged == 0 ? "" : " (" + notLogged + " earlier long holds were not logged)");
    }
}
