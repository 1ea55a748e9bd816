package dev.headroom.proxy.config;

import dev.headroom.core.settings.Excerpt;
import dev.headroom.core.settings.Origin;
import dev.headroom.core.settings.Placeholder;
import dev.headroom.core.settings.Problems;
import dev.headroom.core.settings.SettingProblem.Kind;
import dev.headroom.core.settings.SettingsException;
import dev.headroom.core.settings.Spelling;
import dev.headroom.core.settings.TextBudget;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The syntax of a pgbouncer.ini. A value runs to the end of its line, so only a whole line can be a comment. */
final class IniFile {
    /** One {@code key = value}. The section is in lower case. */
    record Entry(String section, String key, String value, Origin origin) {
        @Override
        public String toString() {
            return key + " at " + origin;
        }
    }

    private static final Set<String> SECTIONS = Set.of("pgbouncer", "databases", "users", "peers");
    private static final Pattern SECTION = Pattern.compile("\\[([^]]*)]\\s*(?:[;#].*)?");

    /** PgBouncer's manual quotes a key with double quotes, and its parser with single ones. */
    private static final Pattern ASSIGNMENT = Pattern.compile(
            "(?s)([\\p{L}\\w.*-]++|" + Quoted.pattern('"') + "|" + Quoted.pattern('\'') + ")\\s*+=(.*)");

    private static final Pattern INCLUDE = Pattern.compile("(?is)%include\\s++(.+)");
    private static final int DEEPEST = 10;
    private static final int MOST_FILES = 10_000;
    private static final int MOST_WORDS = 1_000_000;

    private final TextBudget budget = new TextBudget(MOST_WORDS);
    private final Problems problems;
    private final Consumer<Entry> entries;

    /** It carries on into an included file, and out of it again. */
    private @Nullable String section;

    private int files;

    private IniFile(Problems problems, Consumer<Entry> entries) {
        this.problems = problems;
        this.entries = entries;
    }

    static boolean isBlankOrComment(String strippedLine) {
        return strippedLine.isEmpty() || strippedLine.startsWith(";") || strippedLine.startsWith("#");
    }

    static void read(Path file, Problems problems, Consumer<Entry> entries) {
        IniFile reader = new IniFile(problems, entries);
        reader.read(file, reader.budget.lines(file), 0);
    }

    private void read(Path file, List<String> lines, int depth) {
        for (int i = 0; i < lines.size(); i++) {
            String line = lines.get(i).strip();
            if (!isBlankOrComment(line)) {
                line(line, Origin.line(file, i + 1), depth);
            }
        }
    }

    private void line(String line, Origin origin, int depth) {
        Matcher header = SECTION.matcher(line);
        Matcher include = INCLUDE.matcher(line);
        Matcher assignment = ASSIGNMENT.matcher(line);
        if (header.matches()) {
            section = header.group(1).strip().toLowerCase(Locale.ROOT);
            if (!SECTIONS.contains(section)) {
                problems.add(
                        origin,
                        "[" + Excerpt.of(section) + "] is not a section. "
                                + Spelling.nearest(section, SECTIONS)
                                        .map(meant -> "Did you mean [" + meant + "]?")
                                        .orElse("Allowed: [pgbouncer], [databases], [users] and [peers]."));
            }
        } else if (include.matches()) {
            include(include.group(1), origin, depth + 1);
        } else if (!assignment.matches() && Placeholder.isIn(line, false)) {
            problems.add(origin, Kind.PLACEHOLDER, "this line " + Placeholder.PREDICATE + ".");
        } else if (!assignment.matches()) {
            problems.add(
                    origin, "this line is not a [section], a key = value or a comment." + Excerpt.lookalikes(line));
        } else if (section == null) {
            problems.add(origin, Excerpt.ofKey(assignment.group(1)) + " comes before any [section].");
        } else if (SECTIONS.contains(section)) {
            String key = assignment.group(1);
            key = Quoted.unquote(key, key.startsWith("'") ? '\'' : '"');
            entries.accept(new Entry(section, key, assignment.group(2).strip(), origin));
        }
    }

    private void include(String name, Origin origin, int depth) {
        if (depth > DEEPEST || ++files > MOST_FILES) {
            problems.add(
                    origin,
                    "%include goes more than " + DEEPEST + " deep, or past " + MOST_FILES
                            + " files. Does a file include itself?");
            problems.throwIfProblems();
        }
        Path file;
        List<String> lines;
        try {
            file = Origin.named(origin.place()).resolve(name);
            lines = budget.lines(file);
        } catch (SettingsException e) {
            problems.add(origin, Kind.UNREADABLE_INCLUDE, "%include: " + e.getMessage());
            if (budget.isSpent()) {
                problems.throwIfProblems();
            }
            return;
        }
        read(file, lines, depth);
    }
}
