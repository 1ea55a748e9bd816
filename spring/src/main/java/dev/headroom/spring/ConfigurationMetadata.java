package dev.headroom.spring;

import static dev.headroom.spring.JsonText.quote;

import dev.headroom.core.settings.Setting;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;

/** Run by the build, to describe the {@code headroom.*} properties to editors. It is not for applications. */
public final class ConfigurationMetadata {
    private ConfigurationMetadata() {}

    /** Writes the file that the one argument names. */
    public static void main(String[] args) throws IOException {
        Path file = Path.of(args[0]);
        Files.createDirectories(file.getParent());
        Files.writeString(
                file,
                StarterSettings.SCHEMA.settings().stream()
                        .map(ConfigurationMetadata::describe)
                        .collect(Collectors.joining(",\n", "{\"properties\": [\n", "\n]}\n")));
    }

    private static String describe(Setting<?> setting) {
        String fallback = setting.fallback();
        // Other values may be words or have units that Boot's own types would refuse.
        Class<?> type =
                fallback != null && setting.type().parse(fallback) instanceof Boolean ? Boolean.class : String.class;
        return "  {\"name\": " + quote(StarterSettings.property(setting)) + ", \"type\": " + quote(type.getName())
                + (fallback == null
                        ? ""
                        : ", \"defaultValue\": " + (type == Boolean.class ? fallback : quote(fallback)))
                + ", \"description\": "
                + quote(setting.help() + " Allowed: " + setting.type().allowed() + ".") + "}";
    }
}
