package dev.headroom.core.tenancy;

import static java.util.Objects.requireNonNullElse;

import dev.headroom.core.settings.SettingsException;
import dev.headroom.core.settings.TextFile;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Says where a password is kept, so that the registry never holds one.
 *
 * @param text {@code env:VARIABLE} or {@code file:/absolute/path}
 */
public record SecretReference(String text) {
    private static final String VARIABLE = "env:";
    private static final String FILE = "file:";
    private static final Pattern FORM = Pattern.compile("env:[A-Za-z_]\\w*|file:(/|[A-Za-z]:\\\\)\\P{Cntrl}+");

    /** Throws {@link SettingsException} without repeating the text, which may be the password itself. */
    public SecretReference {
        if (!FORM.matcher(text).matches()) {
            throw new SettingsException(
                    "A tenant's password is given by reference. Allowed: env:VARIABLE or file:/absolute/path.");
        }
    }

    public static SecretReference variable(String name) {
        return new SecretReference(VARIABLE + name);
    }

    public static SecretReference file(Path file) {
        return new SecretReference(FILE + file.toAbsolutePath());
    }

    /** The password as it is now. May block on the file. Throws {@link SettingsException} if there is none. */
    public String read() {
        return passwordIn(
                text.startsWith(FILE)
                        ? TextFile.lines(Path.of(text.substring(FILE.length())))
                        : List.of(requireNonNullElse(System.getenv(text.substring(VARIABLE.length())), "")),
                text);
    }

    /** The one line that is not blank. Throws a {@link SettingsException} that starts with the subject if there is none. */
    public static String passwordIn(List<String> lines, String subject) {
        List<String> filled = lines.stream().filter(line -> !line.isBlank()).toList();
        if (filled.size() > 1) {
            throw new SettingsException(subject + " has several lines. It must hold the password alone.");
        }
        if (filled.isEmpty() || filled.get(0).indexOf('\0') >= 0) {
            throw new SettingsException(subject + " holds no password.");
        }
        return filled.get(0);
    }

    @Override
    public String toString() {
        return text;
    }
}
