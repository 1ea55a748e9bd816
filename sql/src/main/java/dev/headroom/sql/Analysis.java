package dev.headroom.sql;

import java.util.List;
import java.util.Set;

/**
 * What the text of one or more statements shows. What its names hide is for the catalog to say.
 *
 * @param shape equal for texts that differ only in constants and comments, and so have equal analyses
 * @param leavesTransactionOpen a BEGIN is its last word on transactions
 * @param names the hash of every name in it
 * @param objectNames those of them that stand where a function or a relation does
 * @param boundSettings the set_config calls that take the setting's name from a parameter
 * @param mayReset the settings that it may reset in a body or by a call of set_config, or {@link #ALL_SETTINGS}
 */
@SuppressWarnings("ArrayRecordComponent") // Read on every request, never changed and never compared.
public record Analysis(
        long shape,
        Access access,
        Hint hint,
        Control control,
        boolean leavesTransactionOpen,
        Kind kind,
        Effects effects,
        long[] names,
        long[] objectNames,
        List<Command> commands,
        List<BoundSetting> boundSettings,
        Set<String> mayReset) {
    /** In place of a setting's name. */
    public static final String ALL_SETTINGS = "*";

    /** An analysis lists no more than one command past these. */
    public static final int MAX_COMMANDS = 100_000;

    /** What a unit of {@link #weight} stands for. */
    private static final int BYTES_PER_WEIGHT = 16;

    private static final int SETTING_WEIGHT = 32;
    private static final int COMMAND_WEIGHT = 10;

    /** Of a text that holds one statement. */
    public enum Kind {
        /** A SELECT, INSERT, UPDATE, DELETE or MERGE. */
        QUERY,
        CALL,
        /** Makes, changes, drops or grants an object, and so only names the routines and tables in it. */
        DEFINITION,
        OTHER
    }

    public boolean query() {
        return kind == Kind.QUERY;
    }

    /** Whether the server reads its constants, and fixes its result columns, when it is prepared. */
    public boolean isFixedWhenPrepared() {
        return kind == Kind.QUERY || kind == Kind.CALL;
    }

    /** Turns the analysis of a PREPARE into that of the statement which it prepares. */
    public Analysis withoutCommands() {
        return new Analysis(
                shape,
                access,
                hint,
                control,
                false,
                kind,
                effects,
                names,
                objectNames,
                List.of(),
                boundSettings,
                mayReset);
    }

    /** Roughly its size, counted in names. */
    public int weight() {
        int weight =
                names.length + SETTING_WEIGHT * (effects.settings().size() + boundSettings.size() + mayReset.size());
        for (int i = 0; i < commands.size(); i++) {
            weight += COMMAND_WEIGHT + textOf(commands.get(i)).length() / BYTES_PER_WEIGHT;
        }
        return weight;
    }

    /** Roughly the memory that it takes. */
    public long bytes() {
        return (long) BYTES_PER_WEIGHT * weight();
    }

    private static String textOf(Command command) {
        if (command instanceof Command.Prepare prepare) {
            return prepare.sql();
        }
        return command instanceof Command.Reset reset && reset.name() != null ? reset.name() : "";
    }

    /** The parameter counts from 1. */
    public record BoundSetting(int parameter, boolean local) {}
}
