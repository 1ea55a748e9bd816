package dev.headroom.proxy.config;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Files as they were just before they were read, by which a change shows. Thread-safe. */
public final class FileStamps {
    /** Through any links, since Kubernetes and certbot replace a file by pointing one elsewhere. */
    public record Stamp(
            FileTime modified, long size, @Nullable Object identity) {}

    private final Map<Path, Optional<Stamp>> noted = new ConcurrentHashMap<>();

    /** Call it before reading the file, which it returns. */
    public Path note(Path file) {
        noted.computeIfAbsent(file, FileStamps::stamp);
        return file;
    }

    public boolean isEmpty() {
        return noted.isEmpty();
    }

    /** Those that are different now. One that is missing is not, since there would be nothing to take up. */
    public Map<Path, Stamp> changed() {
        Map<Path, Stamp> changed = new TreeMap<>();
        noted.forEach((file, before) ->
                stamp(file).filter(now -> !before.equals(Optional.of(now))).ifPresent(now -> changed.put(file, now)));
        return changed;
    }

    private static Optional<Stamp> stamp(Path file) {
        try {
            BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
            return Optional.of(new Stamp(attributes.lastModifiedTime(), attributes.size(), attributes.fileKey()));
        } catch (IOException e) {
            return Optional.empty();
        }
    }
}
