package dev.headroom.sql.catalog;

import static java.util.Objects.requireNonNull;

import dev.headroom.sql.Analysis;
import dev.headroom.sql.Analyzer;
import dev.headroom.sql.Builtins;
import dev.headroom.sql.Effect;
import dev.headroom.sql.Effects;
import dev.headroom.sql.Moments;
import dev.headroom.sql.Reference;
import dev.headroom.sql.Reference.Use;
import dev.headroom.sql.Sql;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What one version of a {@link CatalogObject} does itself, and what else it uses. It keeps none of the object's text.
 *
 * @param objects those that it is bound to
 * @param names those that its body looks up when it runs
 * @param schemas where it may look for them, beyond its caller's search path
 * @param changedAt the {@linkplain CatalogCache#time time} at which its code was found to be new, or 0
 */
record Definition(
        String version,
        Effects effects,
        List<CatalogObject> objects,
        List<Reference> names,
        Set<String> schemas,
        long changedAt) {

    private static final int OWN_BYTES = 250;
    private static final int BYTES_PER_OBJECT = 32;
    private static final int BYTES_PER_NAME = 120;

    /** Roughly the memory that it takes. */
    int bytes() {
        return OWN_BYTES
                + BYTES_PER_OBJECT * objects.size()
                + BYTES_PER_NAME * (schemas.size() + effects.countOfNames())
                + names.stream().mapToInt(Reference::bytes).sum();
    }

    /** Takes the rows of describe.sql about one object. */
    static final class Builder {
        /** The length that PostgreSQL stores ahead of a text. */
        private static final int TEXT_HEADER = 4;

        private final List<CatalogObject> objects = new ArrayList<>();
        private final Set<Reference> names = new LinkedHashSet<>();
        private final Set<String> schemas = new LinkedHashSet<>();
        private Effects effects = Effects.NONE;
        private String function = "";
        private String extension = "";
        private boolean hasBody;
        private boolean unreadable;

        void add(String fact, @Nullable String hex) {
            String value = hex == null ? null : Sql.unhex(hex);
            switch (fact) {
                case "volatile" -> effects = effects.with(Effect.VOLATILE);

                case "builtin" -> addBuiltin(requireNonNull(value), Effects.NONE);
                case "volatile builtin" -> addBuiltin(requireNonNull(value), Effects.of(Effect.VOLATILE));
                case "sets" -> addSetting(textOf(value));
                case "reads" -> effects = effects.with(Effects.ofReading(textOf(value), false));
                case "name" -> function = requireNonNull(value);
                case "extension" -> extension = requireNonNull(value);
                case "unreadable" -> unreadable = true;
                case "body" -> addBody(value);
                case "clause" -> addClause(requireNonNull(value));
                case "owner" -> schemas.add(requireNonNull(value));
                default -> addObject(new CatalogObject(Use.valueOf(fact), Long.parseLong(requireNonNull(value))));
            }
        }

        private void addObject(CatalogObject object) {
            objects.add(object);
            if (object.use() != Use.READ && object.use() != Use.CALL) {
                effects = effects.with(Effect.WRITES);
            }
        }

        private void addBuiltin(String mention, Effects more) {
            effects = effects.with(Analyzer.analyzeBody("SELECT " + mention).effects())
                    .with(more);
            if (Builtins.isAboutServer(mention.replace("()", ""), mention.endsWith("()"))) {
                effects = effects.with(Effect.NEEDS_PRIMARY);
            }
        }

        private void addSetting(@Nullable String name) {
            Effects set = name == null
                    ? Effects.ofUnnamedSetting(false)
                    : Effects.ofSetting(name, false).with(Effects.ofReset(name));
            effects = effects.with(set.withComputedValue()).with(Effect.WRITES);
        }

        /** From the decimal bytes by which a stored expression shows a constant. */
        private static @Nullable String textOf(@Nullable String bytes) {
            if (bytes == null) {
                return null;
            }
            StringBuilder text = new StringBuilder();
            for (String number : bytes.strip().split(" ", -1)) {
                text.append((char) (Integer.parseInt(number) & 0xff));
            }
            return text.length() < TEXT_HEADER ? null : text.substring(TEXT_HEADER);
        }

        private void addBody(@Nullable String body) {
            hasBody = true;
            if (body == null) {
                effects = effects.with(Effects.of(Effect.DYNAMIC, Effect.VOLATILE, Effect.WRITES));
                return;
            }
            Analysis analysis = Analyzer.analyzeBody(body);
            effects = effects.with(analysis.effects());
            if (Moments.areNamedIn(body::charAt, 0, body.length())) {
                effects = effects.with(Effects.of(Effect.READS_TRANSACTION));
            }
            names.addAll(analysis.references());
            names.remove(Reference.OPERATORS_CASTS_AND_DOMAINS);
        }

        /** A function's SET clause holds only during the call, but a custom setting exists from then on. */
        private void addClause(String clause) {
            String name = Effects.settingName(clause.substring(0, clause.indexOf('=')));
            if (Effects.PATH_SETTINGS.contains(name)) {
                schemas.addAll(SchemaNames.in(clause.substring(name.length() + 1)));
            } else if (Effects.isCustom(name)) {
                effects = effects.with(Effects.ofSetting(name, true));
            }
        }

        /** The function that cannot be read and that nobody vouches for, in words, or null. */
        @Nullable
        String unknownCode(StatelessCode stateless) {
            if (!unreadable || stateless.includes(extension, function)) {
                return null;
            }
            return "the function " + function + (extension.isEmpty() ? "" : " of the extension " + extension);
        }

        /** @param replaces whether another version was known */
        Definition build(String version, StatelessCode stateless, boolean replaces, long time) {
            if (!extension.isEmpty() && function.matches("\\w+")) {
                // A trigger or a view calls it without a statement that names it.
                addBuiltin(function + "()", Effects.NONE);
            }
            if (version.endsWith(":primary")) {
                effects = effects.with(Effect.NEEDS_PRIMARY);
            }
            Effects all = hasBody && effects.has(Effect.VOLATILE) ? effects.with(Effect.RUNS_ROUTINE) : effects;
            if (unknownCode(stateless) != null) {
                all = all.with(Effects.of(Effect.UNKNOWN, Effect.RUNS_OPAQUE, Effect.VOLATILE));
            } else if (all.has(Effect.UNKNOWN) && !function.isEmpty() && stateless.includes(extension, function)) {
                all = all.without(Effect.UNKNOWN).with(Effect.DYNAMIC);
            }
            return new Definition(
                    version,
                    all,
                    List.copyOf(objects),
                    List.copyOf(names),
                    Set.copyOf(schemas),
                    hasBody || replaces ? time : 0);
        }
    }
}
