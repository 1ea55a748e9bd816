package dev.headroom.sql;

import dev.headroom.sql.Analysis.BoundSetting;
import dev.headroom.sql.Analysis.Kind;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** An {@link Analysis} in the making. */
final class Findings {
    static final byte[] NO_TEXT = {};

    /** Bounds the memory that one text can claim. Past it the text's effect is unknown. */
    private static final int MAX_NAMES = 100_000;

    /** Bounds the work of looking ahead and back, which would otherwise grow with the square of the text. */
    private static final int MAX_DETOURS = 200;

    private static final int MAX_RESETS = 100;

    /** In a long text each detour counts as several. */
    private static final int BYTES_PER_DETOUR = 32 * 1024;

    private final List<Command> commands = new ArrayList<>();
    final List<BoundSetting> boundSettings = new ArrayList<>();
    Effects effects = Effects.NONE;
    Access access = Access.NONE;
    Control control = Control.EMPTY;
    boolean leavesTransactionOpen;
    Kind kind = Kind.OTHER;

    /** Between BEGIN ATOMIC and its END. */
    boolean inRoutineBody;

    /** Of the client's statement that is being read, or 0 for the first. */
    int statementStart;

    private final Set<Long> names = new HashSet<>();
    private final Set<Long> objectNames = new HashSet<>();
    private final Set<String> mayReset = new HashSet<>();
    private long literals;
    private final AtomicInteger detours;

    Findings() {
        this(new AtomicInteger());
    }

    private Findings(AtomicInteger detours) {
        this.detours = detours;
    }

    /** For a part of the text that is judged apart, within the same bound on work. */
    Findings aside() {
        return new Findings(detours);
    }

    void add(Effect effect) {
        effects = effects.with(effect);
    }

    void add(Effects more) {
        effects = effects.with(more);
    }

    /** A null name stands for all, and so do more or longer names than any application has. */
    void mayReset(@Nullable String name) {
        boolean unlisted = name != null && (name.length() > Sql.MAX_NAME || mayReset.size() >= MAX_RESETS);
        mayReset.add(name == null || unlisted ? Analysis.ALL_SETTINGS : Effects.settingName(name));
    }

    void command(Command command) {
        if (commands.size() <= Analysis.MAX_COMMANDS) {
            commands.add(command);
        } else {
            add(Effect.UNKNOWN);
        }
    }

    /** The lexer is on what follows EXECUTE. */
    void executes(Lexer lexer) {
        if (lexer.isName()) {
            command(new Command.Execute(lexer.name(), statementStart));
        }
    }

    void name(long hash, boolean object) {
        if (names.size() >= MAX_NAMES) {
            add(Effect.UNKNOWN);
            return;
        }
        names.add(hash);
        if (object) {
            objectNames.add(hash);
        }
    }

    /** Notes that the outcome depends on a piece of the text that its shape leaves out. */
    void dependsOn(String text) {
        literals = text.chars().asLongStream().reduce(literals + 1, Lexer::mix) | 1;
    }

    /** Whether another look ahead or back in the lexer's text is allowed. If not, the text's effect is unknown. */
    boolean allowDetour(Lexer lexer) {
        int cost = Math.min(1 + lexer.length() / BYTES_PER_DETOUR, MAX_DETOURS / 8);
        boolean allowed = detours.updateAndGet(spent -> Math.min(spent + cost, MAX_DETOURS + 1)) <= MAX_DETOURS;
        if (!allowed) {
            add(Effect.UNKNOWN);
        }
        return allowed;
    }

    boolean followsFromShape() {
        return literals == 0 && commands.isEmpty();
    }

    Analysis toAnalysis(long shape, Hint hint) {
        return new Analysis(
                shape ^ literals,
                access,
                hint,
                control,
                leavesTransactionOpen,
                kind,
                effects,
                names.stream().mapToLong(Long::longValue).toArray(),
                objectNames.stream().mapToLong(Long::longValue).toArray(),
                List.copyOf(commands),
                List.copyOf(boundSettings),
                Set.copyOf(mayReset));
    }
}
