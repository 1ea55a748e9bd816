package dev.headroom.jdbc.internal.session;

import dev.headroom.sql.Analysis;
import dev.headroom.sql.Command;
import dev.headroom.sql.Effect;
import dev.headroom.sql.Effects;
import java.util.Collections;
import java.util.Set;
import java.util.regex.Pattern;

/** What it takes to leave nothing of a borrow in a session. Each does all that those before it do. */
public enum Reset {
    NOTHING,
    /** Keeps the statements that the driver has prepared. */
    SETTINGS,
    EVERYTHING,
    /** No statement can undo it. */
    RECONNECT;

    private static final Effects LEAVES_STATE = Effects.of(
            Effect.CREATES_TEMPORARY,
            Effect.TAKES_SESSION_LOCK,
            Effect.HOLDS_CURSOR,
            Effect.LISTENS,
            Effect.DYNAMIC,
            Effect.RESETS_UNSEEN);

    /** RESET ALL passes over the first two, and the last would leave the driver's prepared statements stale. */
    private static final Set<String> DEEP_SETTINGS = Set.of("role", "session_authorization", "search_path");

    private static final Pattern QUOTED_WORD = Pattern.compile("'(\\w+)'");

    static Reset after(Effects effects) {
        if (effects.has(Effect.UNKNOWN)) {
            return RECONNECT;
        }
        if (effects.hasAny(LEAVES_STATE)) {
            return EVERYTHING;
        }
        if (effects.settings().isEmpty()) {
            return NOTHING;
        }
        boolean deep = effects.has(Effect.CHANGES_PARSING) || !Collections.disjoint(effects.settings(), DEEP_SETTINGS);
        return deep ? EVERYTHING : SETTINGS;
    }

    /** For what the effects leave out. A borrower's own reset counts, since it undoes the pool's defaults. */
    static Reset after(Analysis analysis) {
        if (analysis.commands().isEmpty() && analysis.boundSettings().isEmpty()) {
            return NOTHING;
        }
        boolean lasting = analysis.boundSettings().stream().anyMatch(setting -> !setting.local())
                || analysis.commands().stream()
                        .anyMatch(command -> command instanceof Command.Prepare
                                || command instanceof Command.Deallocate
                                || command instanceof Command.DiscardAll
                                || command instanceof Command.Reset);
        return lasting ? EVERYTHING : NOTHING;
    }

    /** For a statement with its values spelled out, any of which may be the name of a setting that no reset undoes. */
    static Reset afterBinding(String statement) {
        boolean lasting = QUOTED_WORD
                .matcher(statement)
                .results()
                .anyMatch(word -> Effects.ofSetting(word.group(1), true).has(Effect.UNKNOWN));
        return lasting ? RECONNECT : NOTHING;
    }

    Reset and(Reset other) {
        return compareTo(other) >= 0 ? this : other;
    }
}
