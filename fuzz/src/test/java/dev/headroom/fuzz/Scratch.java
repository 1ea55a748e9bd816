package dev.headroom.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;

/** A directory for the files that a target reads. */
final class Scratch implements Closeable {
    private final Path directory = Files.createTempDirectory("headroom-fuzz-");
    private final Set<Path> files = new HashSet<>();

    Scratch() throws IOException {}

    Path path(String name) {
        return directory.resolve(name);
    }

    /** @param raw one character for each byte */
    Path write(String name, String raw) throws IOException {
        files.add(path(name));
        return Files.writeString(path(name), raw, ISO_8859_1);
    }

    /** With a byte order mark and CRLF. */
    static String asWindowsSaves(String raw) {
        String mark = "\357\273\277";
        return (raw.startsWith(mark) ? "" : mark) + raw.replaceAll("\r\n|\r|\n", "\r\n");
    }

    @Override
    public void close() throws IOException {
        for (Path file : files) {
            Files.delete(file);
        }
        Files.delete(directory);
    }
}
