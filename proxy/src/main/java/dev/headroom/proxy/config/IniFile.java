package dev.headroom.proxy.config;

import dev.headroom.core.settings.Excerpt;
import dev.headroom.core.settings.Findings;
import dev.headroom.core.settings.Origin;
import dev.headroom.core.settings.TextFile;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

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

    private IniFile() {}

    static boolean isBlankOrComment(String strippedLine) {
        return strippedLine.isEmpty() || strippedLine.startsWith(";") || strippedLine.startsWith("#");
    }

    static void read(Path file, Findings findings, Consumer<Entry> entries) {
        List<String> lines = TextFile.lines(file);
        String section = null;
        for (int i = 0; i < lines.size(); i++) {
            String line = lines.get(i).strip();
            if (isBlankOrComment(line)) {
                continue;
            }
            Origin origin = Origin.line(file, i + 1);
            Matcher header = SECTION.matcher(line);
            Matcher assignment = ASSIGNMENT.matcher(line);
            if (header.matches()) {
                section = header.group(1).strip().toLowerCase(Locale.ROOT);
                if (!SECTIONS.contains(section)) {
                    findings.problem(
                            origin,
                            "[" + Excerpt.of(section) + "] is not a section. Allowed: [databases] and [pgbouncer].");
                }
            } else if (line.startsWith("%include")) {
                findings.problem(origin, "%include is not supported yet.");
            } else if (!assignment.matches()) {
                findings.problem(
                        origin, "this line is not a [section], a key = value or a comment." + Excerpt.lookalikes(line));
            } else if (section == null) {
                findings.problem(origin, Excerpt.ofKey(assignment.group(1)) + " comes before any [section].");
            } else if (SECTIONS.contains(section)) {
                String key = assignment.group(1);
                key = Quoted.unquote(key, key.startsWith("'") ? '\'' : '"');
                entries.accept(new Entry(section, key, assignment.group(2).strip(), origin));
            }
        }
    }
}
