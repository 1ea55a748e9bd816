package dev.headroom.wire;

import dev.headroom.sql.Sql;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A StartupMessage.
 *
 * @param replication what kind of connection it asks for
 * @param settings raw values by lower-case name, those in {@code options} included
 * @param unknownOptions the protocol extensions that the client asked for
 */
public record StartupPacket(
        int version,
        String user,
        String database,
        Replication replication,
        Map<String, String> settings,
        List<String> unknownOptions) {
    /** The meanings of the parameter {@code replication}. */
    public enum Replication {
        NONE,
        PHYSICAL,
        LOGICAL
    }

    public static final int PROTOCOL_3 = 3 << 16;
    public static final int PROTOCOL_3_2 = PROTOCOL_3 | 2;
    public static final int CANCEL_REQUEST = 80877102;
    public static final int SSL_REQUEST = 80877103;
    public static final int GSS_REQUEST = 80877104;

    /** PostgreSQL's own limit, which leaves out the length itself. */
    public static final int MAX_LENGTH = 10_000;

    /**
     * Reads what follows the length and the version, and keeps the names whole. Drops the settings that have one of the
     * ignored lower-case names, and with "options" among those its untracked ones.
     */
    public static StartupPacket read(int version, ByteBuf body, Set<String> ignored, Set<String> tracked) {
        if (version >>> 16 != 3) {
            throw new ProtocolException(
                    SqlState.FEATURE_NOT_SUPPORTED,
                    "unsupported frontend protocol %d.%d: server supports 3.0 to 3.2"
                            .formatted(version >>> 16, version & 0xffff));
        }
        String user = "";
        String database = "";
        Replication replication = Replication.NONE;
        Map<String, String> parameters = new LinkedHashMap<>();
        List<String> unknownOptions = new ArrayList<>();
        for (String name = Frames.readString(body); !name.isEmpty(); name = Frames.readString(body)) {
            String value = Frames.readString(body);
            switch (name) {
                case "user" -> user = Frames.fromRaw(value);
                case "database" -> database = Frames.fromRaw(value);
                case "replication" -> replication = replication(value);
                default -> {
                    if (name.startsWith("_pq_.")) {
                        unknownOptions.add(name);
                    } else {
                        parameters.put(name, value);
                    }
                }
            }
        }
        if (body.isReadable()) {
            throw new ProtocolException("invalid startup packet layout: expected terminator as last byte");
        }
        if (user.isEmpty()) {
            throw new ProtocolException(SqlState.INVALID_AUTHORIZATION, "no user name in the startup packet");
        }
        Map<String, String> settings = settings(parameters);
        if (ignored.contains("options") && parameters.remove("options") != null) {
            Set<String> apart = settings(parameters).keySet();
            settings.keySet().removeIf(name -> !apart.contains(name) && !tracked.contains(name));
        }
        settings.keySet().removeAll(ignored);
        return new StartupPacket(
                version, user, database.isEmpty() ? user : database, replication, settings, unknownOptions);
    }

    /** The part of a user's or a database's name that PostgreSQL goes by. */
    public static String significantPart(String name) {
        String raw = Frames.toRaw(name);
        return raw.length() <= Sql.MAX_NAME ? name : Frames.fromRaw(raw.substring(0, Sql.MAX_NAME));
    }

    public StartupPacket withNames(String otherUser, String otherDatabase) {
        return new StartupPacket(version, otherUser, otherDatabase, replication, settings, unknownOptions);
    }

    /** Unfolds {@code options}. As in PostgreSQL, a parameter of its own wins over a switch. */
    public static Map<String, String> settings(Map<String, String> parameters) {
        Map<String, String> settings = new LinkedHashMap<>();
        Iterator<String> words = split(parameters.getOrDefault("options", "")).iterator();
        while (words.hasNext()) {
            String word = words.next();
            if (!word.startsWith("-c") && !word.startsWith("--")) {
                throw new ProtocolException(
                        SqlState.SYNTAX_ERROR, "options takes only -c name=value and --name=value switches");
            }
            String assignment = word.equals("-c") && words.hasNext() ? words.next() : word.substring(2);
            int equals = assignment.indexOf('=');
            if (equals < 0) {
                throw new ProtocolException(SqlState.SYNTAX_ERROR, "a switch in options lacks its value");
            }
            settings.put(Sql.fold(assignment.substring(0, equals).replace('-', '_')), assignment.substring(equals + 1));
        }
        parameters.forEach((name, value) -> {
            if (!name.equals("options")) {
                settings.put(Sql.fold(name), value);
            }
        });
        return settings;
    }

    private static List<String> split(String options) {
        List<String> words = new ArrayList<>();
        StringBuilder word = new StringBuilder();
        for (int i = 0; i <= options.length(); i++) {
            char c = i < options.length() ? options.charAt(i) : ' ';
            if (c == '\\') {
                word.append(i + 1 < options.length() ? String.valueOf(options.charAt(++i)) : "");
            } else if (" \t\n\r\f\013".indexOf(c) < 0) {
                word.append(c);
            } else if (!word.isEmpty()) {
                words.add(word.toString());
                word.setLength(0);
            }
        }
        return words;
    }

    private static Replication replication(String value) {
        if (value.equals("database")) {
            return Replication.LOGICAL;
        }
        Boolean physical = Sql.bool(value);
        if (physical == null) {
            throw new ProtocolException(
                    SqlState.INVALID_PARAMETER_VALUE, "the parameter \"replication\" takes true, false or database");
        }
        return physical ? Replication.PHYSICAL : Replication.NONE;
    }
}
