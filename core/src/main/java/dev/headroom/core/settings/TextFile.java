package dev.headroom.core.settings;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** Reads a configuration file. */
public final class TextFile {
    public static final int MOST_MEGABYTES = 16;
    private static final int MOST_LINES = 250_000;
    private static final String BYTE_ORDER_MARK = "\uFEFF";

    private TextFile() {}

    /** A configuration with any other name is a pgbouncer.ini. */
    public static boolean isToml(Path file) {
        return file.toString().toLowerCase(Locale.ROOT).endsWith(".toml");
    }

    /** Throws {@link SettingsException} if the file cannot be read. */
    public static List<String> lines(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MOST_MEGABYTES << 20);
            if (in.read() >= 0) {
                throw unreadable(file, "it is larger than " + MOST_MEGABYTES + " MB");
            }
            String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
            List<String> lines = text.substring(text.startsWith(BYTE_ORDER_MARK) ? 1 : 0)
                    .lines()
                    .limit(MOST_LINES + 1)
                    .toList();
            if (lines.size() > MOST_LINES) {
                throw unreadable(file, "it has more than " + MOST_LINES + " lines");
            }
            return lines;
        } catch (IOException e) {
            throw unreadable(file, e);
        }
    }

    public static SettingsException unreadable(Path file, IOException e) {
        if (e instanceof CharacterCodingException) {
            return unreadable(file, "it is not UTF-8 text; save it as UTF-8");
        }
        if (e instanceof NoSuchFileException) {
            return unreadable(file, "there is no such file");
        }
        return unreadable(
                file,
                e instanceof AccessDeniedException ? "permission denied" : Excerpt.of(String.valueOf(e.getMessage())));
    }

    static SettingsException unreadable(Path file, String why) {
        return new SettingsException(Excerpt.of(file.toString()) + " cannot be read: " + why + ".");
    }
}
