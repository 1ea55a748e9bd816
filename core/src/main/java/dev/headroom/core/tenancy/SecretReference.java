package dev.headroom.core.tenancy;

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
        String password = text.startsWith(FILE) ? readFile() : System.getenv(text.substring(VARIABLE.length()));
        if (password == null || password.isEmpty() || password.indexOf('\0') >= 0) {
            throw new SettingsException(text + " holds no password.");
        }
        return password;
    }

    private String readFile() {
        List<String> lines = TextFile.lines(Path.of(text.substring(FILE.length()))).stream()
                .filter(line -> !line.isBlank())
                .toList();
        if (lines.size() > 1) {
            throw new SettingsException(text + " has several lines. It must hold the password alone.");
        }
        return lines.isEmpty() ? "" : lines.get(0);
    }

    @Override
    public String toString() {
        return text;
    }
}
