package dev.headroom.sql;

import dev.headroom.sql.Analysis.BoundSetting;
import dev.headroom.sql.Analysis.Kind;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;

/** An {@link Analysis} in the making. */
final class Findings {
    static final byte[] NO_TEXT = {};

    /** Bounds the memory that one text can claim. Past it the text's effect is unknown. */
    private static final int MAX_NAMES = 100_000;

    /** Bounds the work of looking ahead and back, which would otherwise grow with the square of the text. */
    private static final int MAX_DETOURS = 200;

    /** In a long text each detour counts as several. */
    private static final int BYTES_PER_DETOUR = 32 * 1024;

    private final List<Command> commands = new ArrayList<>();
    final List<BoundSetting> boundSettings = new ArrayList<>();
    Effects effects = Effects.NONE;
    Access access = Access.NONE;
    Control control = Control.EMPTY;
    boolean leavesTransactionOpen;
    Kind kind = Kind.OTHER;
    long staleMillis = StaleComment.NONE;

    /** Between BEGIN ATOMIC and its END. */
    boolean inRoutineBody;

    /** Of the client's statement that is being read, or 0 for the first. */
    int statementStart;

    /** Whether an expression may be worked out. */
    boolean evaluates;

    private final Set<Reference> references = new LinkedHashSet<>();
    private final Set<Long> objectNames = new HashSet<>();
    private final List<Analysis.Value> paths = new ArrayList<>();
    private int readingDetours;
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

    /** The search path or a role is set to this. */
    void path(Analysis.Value value) {
        dependsOn(value.toString());
        if (paths.size() < MAX_DETOURS) {
            paths.add(value);
        } else {
            add(Effect.COMPUTES_PATH);
        }
    }

    void objectName(long hash) {
        if (objectNames.size() < MAX_NAMES) {
            objectNames.add(hash);
        }
    }

    void refer(Reference reference) {
        if (references.size() >= MAX_NAMES) {
            add(Effect.UNKNOWN);
        } else if (references.add(reference) && !reference.isAscii()) {
            // In some encodings a shape leaves out all but the first byte of such characters.
            dependsOn(reference.schema() + "." + reference.name());
        }
    }

    /** Notes that the outcome depends on a piece of the text that its shape leaves out. */
    void dependsOn(String text) {
        literals = text.chars().asLongStream().reduce(literals + 1, Lexer::mix) | 1;
    }

    /** Whether another look ahead or back in the lexer's text is allowed. If not, the text's effect is unknown. */
    boolean allowDetour(Lexer lexer) {
        int cost = costOfDetour(lexer);
        boolean allowed = detours.updateAndGet(spent -> Math.min(spent + cost, MAX_DETOURS + 1)) <= MAX_DETOURS;
        if (!allowed) {
            add(Effect.UNKNOWN);
        }
        return allowed;
    }

    /** The same for finding which setting is read. Past the bound it may be any, which leaves no state. */
    boolean allowReadingDetour(Lexer lexer) {
        readingDetours = Math.min(readingDetours + costOfDetour(lexer), MAX_DETOURS + 1);
        if (readingDetours > MAX_DETOURS) {
            add(Effects.ofReading(null, false));
        }
        return readingDetours <= MAX_DETOURS;
    }

    private static int costOfDetour(Lexer lexer) {
        return Math.min(1 + lexer.length() / BYTES_PER_DETOUR, MAX_DETOURS / 8);
    }

    boolean followsFromShape() {
        return literals == 0 && commands.isEmpty();
    }

    Analysis toAnalysis(long shape, Hint hint) {
        if (evaluates) {
            references.add(Reference.OPERATORS_CASTS_AND_DOMAINS);
        }
        return new Analysis(
                shape ^ literals,
                access,
                hint,
                staleMillis,
                control,
                leavesTransactionOpen,
                kind,
                effects,
                List.copyOf(references),
                objectNames.stream().mapToLong(Long::longValue).toArray(),
                List.copyOf(commands),
                List.copyOf(boundSettings),
                List.copyOf(paths));
    }
}
