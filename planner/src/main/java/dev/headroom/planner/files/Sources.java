package dev.headroom.planner.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.headroom.core.settings.Excerpt;
import dev.headroom.core.settings.SettingsException;
import dev.headroom.core.settings.TextFile;
import dev.headroom.planner.script.Environment;
import dev.headroom.planner.script.Erb;
import dev.headroom.planner.script.Rendering;
import dev.headroom.planner.script.Value;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Reads each file once, however often a plan is worked out again. */
public final class Sources {
    public static final Path STANDARD_INPUT = Path.of("-");

    private final Map<Path, String> texts = new HashMap<>();
    private final Map<String, List<Node>> parsed = new HashMap<>();

    public static Optional<Path> first(Path directory, String... names) {
        return Stream.of(names)
                .map(directory::resolve)
                .filter(Files::isRegularFile)
                .findFirst();
    }

    public static String name(Path file) {
        return file.equals(STANDARD_INPUT) ? "stdin" : file.normalize().toString();
    }

    /** With one kind of line end. */
    public String text(Path file) {
        return texts.computeIfAbsent(
                file,
                unread -> String.join("\n", TextFile.lines(file.equals(STANDARD_INPUT) ? Path.of("/dev/stdin") : file))
                        + "\n");
    }

    /** The place of the first match. */
    public Optional<String> find(Path file, Pattern pattern) {
        List<String> lines = text(file).lines().toList();
        return IntStream.range(0, lines.size())
                .filter(i -> !lines.get(i).strip().startsWith("#")
                        && pattern.matcher(lines.get(i)).find())
                .mapToObj(i -> name(file) + ":" + (i + 1))
                .findFirst();
    }

    /** The documents of a file that is no template. */
    public List<Node> yaml(Path file) {
        // JSON is YAML, but for its tabs.
        return parsed.computeIfAbsent(
                name(file),
                name -> Yaml.documents(Rendering.plain(
                        name, name.endsWith(".json") ? text(file).replace('\t', ' ') : text(file))));
    }

    public List<Node> erb(Path file, Environment environment, Map<String, Value> facts) {
        return text(file).contains("<%")
                ? Yaml.documents(Erb.render(name(file), text(file), environment, facts))
                : yaml(file);
    }

    public static Node only(List<Node> documents) {
        return documents.isEmpty() ? Node.ABSENT : documents.get(0);
    }

    /** In the order of their names. A directory that is not there has none. */
    public static List<Path> list(Path directory) {
        if (!Files.isDirectory(directory)) {
            return List.of();
        }
        try (Stream<Path> entries = Files.list(directory)) {
            return entries.sorted().toList();
        } catch (IOException e) {
            throw new SettingsException(Excerpt.of(directory.toString()) + " cannot be listed.");
        }
    }

    public static boolean startsWith(Path file, Pattern pattern) {
        return pattern.matcher(glance(file)).lookingAt();
    }

    public static boolean contains(Path file, Pattern pattern) {
        return pattern.matcher(glance(file)).find();
    }

    /** Enough to tell what a file is for, in any encoding. Only one that is wanted has to be valid text. */
    private static String glance(Path file) {
        if (!Files.isRegularFile(file)) {
            return "";
        }
        try (InputStream in = Files.newInputStream(file)) {
            return new String(in.readNBytes(TextFile.MOST_MEGABYTES << 20), ISO_8859_1)
                    .replaceAll("[\\x00\\x80-\\xff]", "");
        } catch (IOException e) {
            throw new SettingsException(Excerpt.of(file.toString()) + " cannot be read.");
        }
    }
}
