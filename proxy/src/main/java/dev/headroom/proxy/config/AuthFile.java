package dev.headroom.proxy.config;

import dev.headroom.core.settings.Excerpt;
import dev.headroom.core.settings.Origin;
import dev.headroom.core.settings.Placeholder;
import dev.headroom.core.settings.SettingsException;
import dev.headroom.core.settings.TextFile;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads PgBouncer's userlist format: two quoted fields on a line, and whatever follows them is a comment. */
final class AuthFile {
    private static final String FIELD = Quoted.pattern('"');
    private static final Pattern ENTRY = Pattern.compile("(" + FIELD + ")[^\"]*+(" + FIELD + ")");

    private AuthFile() {}

    /** @throws SettingsException at the first line that is not an entry */
    static void read(Path file, BiConsumer<User, Origin> users) {
        List<String> lines = TextFile.lines(file);
        for (int i = 0; i < lines.size(); i++) {
            String line = lines.get(i).strip();
            if (IniFile.isBlankOrComment(line)) {
                continue;
            }
            Origin origin = Origin.line(file, i + 1);
            Matcher entry = ENTRY.matcher(line);
            if (!entry.lookingAt() || line.indexOf('\0') >= 0) {
                throw new SettingsException(
                        origin + ": this line is not of the form \"user\" \"password\", with both in double quotes."
                                + Excerpt.lookalikes(line));
            }
            String secret = Quoted.unquote(entry.group(2), '"');
            String name = Quoted.unquote(entry.group(1), '"');
            if (Placeholder.isIn(name, false) || Placeholder.isIn(secret, true)) {
                throw new SettingsException(origin + ": this line " + Placeholder.PREDICATE + ".");
            }
            users.accept(new User(name, secret.isEmpty() ? null : secret, null), origin);
        }
    }
}
