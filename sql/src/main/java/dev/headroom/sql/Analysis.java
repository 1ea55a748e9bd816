package dev.headroom.sql;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the text of one or more statements shows. What its names hide is for the catalog to say.
 *
 * @param shape equal for texts that differ only in constants and comments, and so have equal analyses
 * @param staleMillis how old a comment says that its data may be, or -1
 * @param leavesTransactionOpen a BEGIN is its last word on transactions
 * @param references what the catalog has to be asked about
 * @param objectNames the hash of each name that stands where a function or a relation does
 * @param boundSettings the set_config calls that take the setting's name from a parameter
 * @param paths the values that it gives to the search path or a role
 */
@SuppressWarnings("ArrayRecordComponent") // Read on every request, never changed and never compared.
public record Analysis(
        long shape,
        Access access,
        Hint hint,
        long staleMillis,
        Control control,
        boolean leavesTransactionOpen,
        Kind kind,
        Effects effects,
        List<Reference> references,
        long[] objectNames,
        List<Command> commands,
        List<BoundSetting> boundSettings,
        List<Value> paths) {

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
                staleMillis,
                control,
                false,
                kind,
                effects,
                references,
                objectNames,
                List.of(),
                boundSettings,
                paths);
    }

    /** Roughly its size, in units of 16 bytes. */
    public int weight() {
        int weight =
                objectNames.length + SETTING_WEIGHT * (effects.countOfNames() + boundSettings.size() + paths.size());
        for (int i = 0; i < references.size(); i++) {
            weight += references.get(i).bytes() / BYTES_PER_WEIGHT;
        }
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

    /**
     * A call of set_config that takes the setting's name from a parameter.
     *
     * @param parameter counts from 1
     */
    public record BoundSetting(int parameter, boolean local, Value value) {
        /** The effects of the call, given the parameter's value if that can be seen. */
        public Effects effects(@Nullable String name) {
            if (name == null) {
                return Effects.ofUnnamedSetting(local);
            }
            return Effects.ofSetting(name, local).with(Effects.ofReset(name));
        }
    }

    /**
     * What a setting is set to.
     *
     * @param parameter the one that holds it, or 0
     * @param text otherwise the constant or the list, or null if it is computed or long
     */
    public record Value(int parameter, @Nullable String text) {
        private static final int LONGEST = 400;

        static Value of(@Nullable String text) {
            return new Value(0, text != null && text.length() <= LONGEST ? text : null);
        }
    }
}
