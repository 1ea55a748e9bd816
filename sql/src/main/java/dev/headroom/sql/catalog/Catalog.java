package dev.headroom.sql.catalog;

import static java.util.Objects.requireNonNull;

import dev.headroom.sql.Analysis;
import dev.headroom.sql.Analyzer;
import dev.headroom.sql.Effect;
import dev.headroom.sql.Effects;
import dev.headroom.sql.Sql;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * What the names in one database hide: the effects of reading and of writing each, through functions, views, policies,
 * triggers, defaults and cascades, to any depth. Immutable.
 *
 * <p>Schemas and signatures are ignored. Objects that share a name share their effects, which errs on the safe side.
 */
public final class Catalog {
    /** Stands for "every statement": operators, casts, domains and event triggers are not reached by a name. */
    private static final long EVERYWHERE = Analyzer.hashOfName("\"*\"");

    /** Stands for the checks of all domains. */
    private static final long DOMAIN_CHECKS = Analyzer.hashOfName("\"::\"");

    private static final Effects STATELESS = Effects.of(
            Effect.WRITES, Effect.VOLATILE, Effect.RUNS_ROUTINE, Effect.RELEASES, Effect.DROPS, Effect.DEFINES);

    private static final AtomicLong VERSIONS = new AtomicLong();

    /** Before the first look. */
    public static final Catalog UNREAD = new Catalog("", List.of());

    private final long version = VERSIONS.incrementAndGet();
    private final String fingerprint;
    private final Map<Long, Effects> byUse = new HashMap<>();
    private final Set<String> resetByRoutines = new HashSet<>();
    private final Effects ofParsing;
    private Effects anyName = Effects.NONE;
    private boolean cachesSequences;

    /** Each row has a kind, and in hex a name and a text. */
    Catalog(String fingerprint, List<List<@Nullable String>> rows) {
        this.fingerprint = fingerprint;
        Map<Long, List<Long>> users = new HashMap<>();
        for (List<@Nullable String> row : rows) {
            String kind = requireNonNull(row.get(0));
            long name = Analyzer.hashOfName(Sql.identifier(Sql.unhex(requireNonNull(row.get(1)))));
            String text = Sql.unhex(requireNonNull(row.get(2)));
            switch (kind) {
                case "read" -> define(use(name, false), Analyzer.analyzeBody(text), users);
                case "write" -> define(use(name, true), Analyzer.analyzeBody(text), users);
                case "cached sequence" -> cachesSequences = true;
                default -> add(use(name, false), Effects.of(Effect.valueOf(kind)));
            }
        }
        spread(users);
        // A constant or a parameter can get a domain's type with no name in the text, as from a column or by its OID.
        ofParsing = effects(DOMAIN_CHECKS).without(STATELESS);
        add(EVERYWHERE, ofParsing);
        byUse.values().forEach(effects -> anyName = anyName.with(effects));
        anyName = anyName.without(Effect.UNKNOWN)
                .without(Effect.RUNS_SCRIPT)
                .without(Effect.LISTS_STATEMENTS)
                .without(Effect.READS_SEQUENCE)
                .without(Effect.CALLS_NEXTVAL);
    }

    /** Differs between any two catalogs. */
    public long version() {
        return version;
    }

    String fingerprint() {
        return fingerprint;
    }

    /** Whether some sequence hands out blocks of values, which DISCARD SEQUENCES would waste. */
    public boolean cachesSequences() {
        return cachesSequences;
    }

    /** The settings that some routine resets, as {@link Analysis#mayReset} names them. */
    public Set<String> resetByRoutines() {
        return resetByRoutines;
    }

    /** The state that a statement may leave without being run, since its constants pass the checks of domains. */
    public Effects ofParsing() {
        return ofParsing;
    }

    /** All that a statement may do, given what it {@linkplain #reachedBy reaches}. Dynamic SQL could use any name. */
    Effects suspect(Effects reached) {
        return reached.has(Effect.DYNAMIC) ? reached.with(anyName) : reached;
    }

    /** What a statement's text shows and what its names hide. Of dynamic SQL, that is the constant pieces. */
    Effects reachedBy(Analysis analysis) {
        boolean writes = analysis.effects().has(Effect.WRITES);
        Effects effects = analysis.effects().with(hiddenBy(EVERYWHERE, writes));
        for (long name : analysis.names()) {
            effects = effects.with(hiddenBy(name, writes));
        }
        return effects;
    }

    /** Whether one of these names, or every statement, can leave state on a backend that an older catalog did not show. */
    boolean revealsState(Catalog older, Set<Long> names) {
        for (long use : byUse.keySet()) {
            Effects known = older.effects(use).with(STATELESS);
            boolean used = use == EVERYWHERE || ~use == EVERYWHERE || names.contains(use) || names.contains(~use);
            if (used && known.with(effects(use)) != known) {
                return true;
            }
        }
        return false;
    }

    private Effects hiddenBy(long name, boolean writes) {
        return writes ? effects(use(name, false)).with(effects(use(name, true))) : effects(use(name, false));
    }

    private static long use(long name, boolean writes) {
        return writes ? ~name : name;
    }

    private Effects effects(long use) {
        Effects effects = byUse.get(use);
        return effects == null ? Effects.NONE : effects;
    }

    private void define(long use, Analysis body, Map<Long, List<Long>> users) {
        add(use, body.effects());
        if (body.effects().has(Effect.RESETS_UNSEEN)) {
            resetByRoutines.addAll(body.mayReset());
        }
        for (long name : body.names()) {
            users.computeIfAbsent(use(name, false), unused -> new ArrayList<>()).add(use);
            if (body.effects().has(Effect.WRITES)) {
                users.computeIfAbsent(use(name, true), unused -> new ArrayList<>())
                        .add(use);
            }
        }
    }

    /** Returns whether that added anything. */
    private boolean add(long use, Effects more) {
        Effects before = effects(use);
        Effects after = before.with(more);
        if (after != before) {
            byUse.put(use, after);
        }
        return after != before;
    }

    private void spread(Map<Long, List<Long>> users) {
        ArrayDeque<Long> changed = new ArrayDeque<>(byUse.keySet());
        while (!changed.isEmpty()) {
            long used = changed.remove();
            for (long user : users.getOrDefault(used, List.of())) {
                if (add(user, effects(used))) {
                    changed.add(user);
                }
            }
        }
    }
}
