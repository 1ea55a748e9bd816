package dev.headroom.core.queries;

import java.util.HexFormat;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Picks out requests. All that is given must match.
 *
 * @param tags each {@code key=value}
 * @param query an id
 */
public record QueryFilter(
        List<String> tags,
        @Nullable Long query,
        @Nullable String application,
        @Nullable String user,
        @Nullable String database) {

    public static QueryFilter ofTags(List<String> pairs) {
        return new QueryFilter(pairs, null, null, null, null);
    }

    public static QueryFilter ofQuery(String hexId) {
        return new QueryFilter(List.of(), HexFormat.fromHexDigitsToLong(hexId), null, null, null);
    }

    public static QueryFilter ofApplication(String name) {
        return new QueryFilter(List.of(), null, name, null, null);
    }

    public QueryFilter inDatabase(String name) {
        return new QueryFilter(tags, query, application, user, name);
    }

    public boolean isEmpty() {
        return tags.isEmpty() && query == null && application == null && user == null && database == null;
    }

    /** The statement is null for a client that has none under way. */
    public boolean matches(Caller caller, @Nullable Query statement, Tags statementTags) {
        for (int i = 0; i < tags.size(); i++) {
            if (!statementTags.pairs().contains(tags.get(i))) {
                return false;
            }
        }
        return (query == null || (statement != null && query == statement.id()))
                && (application == null || application.equals(caller.application))
                && (user == null || user.equals(caller.user))
                && (database == null || database.equals(caller.database));
    }

    /** As the console takes it. */
    @Override
    public String toString() {
        StringJoiner words = new StringJoiner(" ");
        tags.forEach(tag -> add(words, "tag", tag));
        add(words, "query", query == null ? null : HexFormat.of().toHexDigits(query));
        add(words, "application_name", application);
        add(words, "user", user);
        add(words, "database", database);
        return words.toString();
    }

    private static void add(StringJoiner words, String key, @Nullable String value) {
        if (value != null) {
            words.add(key + "='" + value.replace("'", "''") + "'");
        }
    }
}
