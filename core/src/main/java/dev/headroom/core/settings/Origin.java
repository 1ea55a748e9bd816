package dev.headroom.core.settings;

import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Where a value was written.
 *
 * @param place a file and line, a variable or a flag
 * @param file the file, if it was one
 */
public record Origin(String place, @Nullable Path file) {
    public static Origin line(Path file, int line) {
        return new Origin(file + ":" + line, file);
    }

    public static Origin named(String place) {
        return new Origin(place, null);
    }

    /** A relative path in a TOML file starts at that file's directory; anywhere else, at the working directory. */
    public Path resolve(String path) {
        try {
            return (file != null && TextFile.isToml(file) ? file.resolveSibling(path) : Path.of(path))
                    .toAbsolutePath()
                    .normalize();
        } catch (InvalidPathException e) {
            throw new SettingsException(this + ": \"" + Excerpt.of(path) + "\" is not a path: " + e.getReason() + ".");
        }
    }

    @Override
    public String toString() {
        return place;
    }
}
