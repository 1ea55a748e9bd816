package dev.headroom.sql.catalog;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.headroom.sql.Effect;
import dev.headroom.sql.Effects;
import dev.headroom.sql.Reference;
import dev.headroom.sql.Reference.Use;
import dev.headroom.sql.Sql;
import dev.headroom.sql.catalog.Catalog.Resolution;
import dev.headroom.sql.catalog.NameGraph.Name;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds out on one backend what the names in some {@link ExecutedStatements} hide, and adds that to them. The caller runs what
 * {@link #next} gives it, in one round trip, and passes the rows on, until there is no more.
 *
 * <p>Where nothing has changed since any backend of the database last looked, it takes one round. Otherwise it takes two
 * more for each level of functions, triggers and views that is new. A round is bounded, so that none takes long to read.
 */
public final class Lookup {
    /** A name that this many objects have is {@linkplain Resolution#crowded crowded}. */
    private static final int CROWD = 17;

    private static final int NAMES_PER_ROUND = 1000;
    private static final int DEFINITIONS_PER_ROUND = 200;

    /** Past this the session is searched instead. */
    private static final int MAX_OBJECTS = 30_000;

    private static final int MAX_ROUNDS = 200;
    /** A look-up that reaches no more objects than this is cheap to repeat. */
    private static final int FEW_OBJECTS = 200;

    private static final long SLOW = TimeUnit.SECONDS.toNanos(4);
    private static final HexFormat HEX = HexFormat.of();

    private final VerifiedNames verified;
    private final Catalog catalog;
    private final ExecutedStatements executed;
    private final String encoding;
    private final @Nullable Set<String> schemas;
    /** Each with whether the statements used it, as the others are only verified on the side. */
    private final Map<Name, Boolean> roots = new LinkedHashMap<>();

    private final NameGraph graph;

    // What the current round asks about.
    private List<Name> names = List.of();
    private List<CatalogObject> objects = List.of();
    private List<CatalogObject> described = List.of();

    private int rounds;
    private long askedAt;
    private boolean over;
    private boolean withinTransaction;

    Lookup(VerifiedNames verified, ExecutedStatements executed) {
        this.verified = verified;
        this.executed = executed;
        encoding = executed.session().encoding();
        catalog = verified.catalog;
        schemas = executed.schemas();
        graph = new NameGraph(catalog, schemas);
        if (executed.ranQuery()) {
            verified.recent().forEach(name -> roots.put(new Name(name, false), false));
        }
        for (Assessment statement : executed.statements()) {
            statement.analysis().references().forEach(name -> roots.put(new Name(name, !name.isAscii()), true));
        }
    }

    /** Makes each round a savepoint, for a session whose transaction cannot wait. */
    public Lookup withinTransaction() {
        withinTransaction = true;
        return this;
    }

    /** The statements of the next round, which open and close a transaction of their own. None once it is over. */
    public List<Call> next(long now) {
        if (over) {
            return List.of();
        }
        boolean complete = graph.walk(roots.keySet());
        if (complete) {
            finish();
        } else if (!verified.isReadable(now)) {
            giveUp();
        } else if (graph.size() > MAX_OBJECTS || ++rounds > MAX_ROUNDS) {
            verified.suspend("a statement reaches over " + MAX_OBJECTS + " objects", now);
            giveUp();
        }
        askedAt = now;
        return over ? List.of() : round(now);
    }

    private List<Call> round(long now) {
        names = graph.unresolved.stream().limit(NAMES_PER_ROUND).toList();
        objects = graph.unversioned.stream().limit(NAMES_PER_ROUND).toList();
        described = nextToDescribe();
        List<Call> calls = new ArrayList<>(
                List.of(withinTransaction ? CatalogSql.SAVEPOINT : CatalogSql.BEGIN, CatalogSql.PLAIN_SETTINGS));
        if (rounds == 1) {
            calls.add(1, CatalogSql.COUNT);
            if (catalog.areSequencesDue(now)
                    && (executed.outrunsCatalog() || executed.effects().has(Effect.ADVANCES_SEQUENCE))) {
                calls.add(CatalogSql.SEQUENCES);
            }
        }
        if (!described.isEmpty()) {
            calls.add(CatalogSql.describe(described.stream().map(Lookup::entry).toList(), verified.majorVersion));
        }
        if (!names.isEmpty() || !objects.isEmpty()) {
            calls.add(CatalogSql.resolve(
                    Stream.concat(
                                    names.stream().map(this::entry),
                                    objects.stream().map(object -> entry(object) + ",,,,0"))
                            .toList(),
                    catalog.forReplicas));
        }
        calls.add(CatalogSql.MARK_AFTER_LOOKUP);
        calls.addAll(withinTransaction ? CatalogSql.LEAVE_SAVEPOINT : List.of(CatalogSql.COMMIT));
        return calls;
    }

    /** A routine's version ends with the length of its body. */
    private List<CatalogObject> nextToDescribe() {
        List<CatalogObject> next = new ArrayList<>();
        long bytes = 0;
        for (CatalogObject object : graph.undescribed) {
            if (next.size() >= DEFINITIONS_PER_ROUND || bytes >= CatalogSql.LONGEST_BODY / 2) {
                break;
            }
            next.add(object);
            String version = requireNonNull(graph.versions.get(object));
            bytes += version.contains(" ") ? Long.parseLong(version.substring(version.indexOf(' ') + 1)) : 0;
        }
        return next;
    }

    private static String entry(CatalogObject object) {
        return object.use() + "," + object.oid();
    }

    private String entry(Name name) {
        Reference reference = name.reference();
        return String.join(
                ",",
                reference.use().name(),
                "0",
                HEX.formatHex(reference.schema().getBytes(ISO_8859_1)),
                HEX.formatHex(reference.name().getBytes(ISO_8859_1)),
                name.fromClient() ? encoding : "",
                String.valueOf(isLimited(name) ? CROWD : MAX_OBJECTS));
    }

    private boolean isLimited(Name name) {
        return name.reference().schema().isEmpty() && !graph.searchesEverySchema();
    }

    /** Takes the rows of all the round's statements. */
    public void accept(List<List<@Nullable String>> rows, long now) {
        List<List<CatalogObject>> found = names.stream()
                .<List<CatalogObject>>map(name -> new ArrayList<>())
                .toList();
        List<Definition.Builder> builders =
                described.stream().map(object -> new Definition.Builder()).toList();
        List<@Nullable String> path = List.of();
        for (List<@Nullable String> row : rows) {
            String kind = requireNonNull(row.get(0));
            switch (kind) {
                case "pages" -> verified.checked(row);
                case "mark" -> verified.marked(row);
                case "path" -> path = row.subList(1, 3);
                case "sequences" -> catalog.sawSequences(number(row, 1), number(row, 2) > 1, now);
                case "found" -> found(row, found);
                default -> builders.get((int) number(row, 1) - 1).add(kind, row.get(2));
            }
        }
        for (int i = 0; i < names.size(); i++) {
            resolved(names.get(i), found.get(i));
        }
        for (int i = 0; i < described.size(); i++) {
            define(described.get(i), builders.get(i));
        }
        // The server's own default may have changed since the front end learnt it.
        path.forEach(text -> graph.addSchemas(SchemaNames.in(Sql.unhex(requireNonNull(text)))));
    }

    private static long number(List<@Nullable String> row, int column) {
        return Long.parseLong(requireNonNullElse(row.get(column), "0"));
    }

    private void found(List<@Nullable String> row, List<List<CatalogObject>> found) {
        int index = (int) number(row, 1) - 1;
        CatalogObject object;
        if (index < names.size()) {
            object = new CatalogObject(names.get(index).reference().use(), number(row, 2));
            found.get(index).add(object);
        } else {
            object = objects.get(index - names.size());
        }
        graph.versions.put(object, requireNonNullElse(row.get(3), "dropped"));
    }

    private void resolved(Name name, List<CatalogObject> found) {
        boolean crowded = name.reference().schema().isEmpty() && found.size() >= CROWD;
        Resolution shared = new Resolution(crowded ? List.of() : List.copyOf(found), crowded);
        graph.resolutions.put(name, isLimited(name) ? shared : new Resolution(found, false));
        catalog.resolved(name.reference(), shared);
    }

    private void define(CatalogObject object, Definition.Builder builder) {
        StatelessCode stateless = catalog.cache.stateless;
        Definition before = graph.definitions.get(object);
        String version = requireNonNull(graph.versions.get(object));
        Definition definition = builder.build(version, stateless, before != null, catalog.cache.advanceTime());
        graph.definitions.put(object, definition);
        catalog.define(object, definition);
        String unknown = builder.unknownCode(stateless);
        if (unknown != null && catalog.isNewWarning(unknown)) {
            verified.warnings.accept(unknown + " cannot be read, so a connection that has run it serves nobody else. If"
                    + " it keeps no state in the session, list it in database.stateless_extensions or"
                    + " database.stateless_functions.");
        }
    }

    /** The round failed. Returns the statements that undo it, once its transaction has been seen to be aborted. */
    public List<Call> failed(String sqlState, String message, long now) {
        // A lack of rights or of a feature will not pass by itself, and a slow answer would be slow again.
        if (sqlState.startsWith("42") || sqlState.startsWith("0A") || now - askedAt > SLOW) {
            verified.suspend(message, now);
        }
        giveUp();
        return withinTransaction ? CatalogSql.LEAVE_SAVEPOINT : List.of(CatalogSql.ROLLBACK);
    }

    private void giveUp() {
        over = true;
        verified.giveUp(executed);
    }

    private void finish() {
        over = true;
        graph.spread();
        roots.forEach(this::finish);
        executed.statements().forEach(statement -> statement.reassess(catalog));

        verified.succeeded();
        verified.explained(executed);
    }

    private void finish(Name root, boolean used) {
        Reference name = root.reference();
        Effects effects = graph.effectsOf(root);
        boolean byPath = graph.dependsOnPath(root);
        catalog.learn(name, effects, byPath);
        if (used) {
            executed.add(effects);
            if (graph.lastChangeBehind(root) > executed.startedAt() && executed.ranQuery()) {
                executed.add(Effects.of(Effect.REPLACED));
            }
        }
        if (root.fromClient() && executed.effects().has(Effect.CHANGES_LEXING)) {
            // Its bytes may have been read in another encoding.
            executed.add(Effects.of(Effect.DYNAMIC));
        } else if (name.use() != Use.DDL) {
            // No count covers event triggers, so those are looked up each time.
            verified.add(name, encoding, byPath ? schemas : null, effects);
            boolean cheap =
                    graph.size() <= FEW_OBJECTS && !byPath && !root.fromClient() && !effects.has(Effect.CHANGES_PATH);
            if (used || !cheap) {
                verified.setRecent(name, cheap && name.use() != Use.LOGIN);
            }
        }
    }
}
