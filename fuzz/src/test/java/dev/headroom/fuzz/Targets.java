package dev.headroom.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.code_intelligence.jazzer.api.BugDetectors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;

/** The targets by name, and Jazzer's way in. */
public final class Targets {
    static final Map<String, Callable<Target>> ALL = new TreeMap<>(Map.ofEntries(
            Map.entry("startup", StartupTarget::new),
            Map.entry("scram", ScramTarget::new),
            Map.entry("client", ClientTarget::new),
            Map.entry("server", ServerTarget::new),
            Map.entry("handover", HandOverTarget::new),
            Map.entry("sql", SqlTarget::new),
            Map.entry("template", TemplateTarget::new),
            Map.entry("query", QueryTextTarget::new),
            Map.entry("tags", TagsTarget::new),
            Map.entry("console", ConsoleTarget::new),
            Map.entry("url", UrlTarget::new),
            Map.entry("ini", SettingsTarget::ini),
            Map.entry("toml", SettingsTarget::toml),
            Map.entry("fields", FieldFilesTarget::new),
            Map.entry("ruby", ScriptTargets.Ruby::new),
            Map.entry("erb", ScriptTargets.Template::new),
            Map.entry("shell", ScriptTargets.CommandLine::new)));

    private static Target running;

    private Targets() {}

    /** Writes a target's seeds into a directory. */
    public static void main(String[] args) throws Exception {
        if (!ALL.containsKey(args[0])) {
            System.err.println("The targets are " + ALL.keySet());
            System.exit(2);
        }
        Path corpus = Files.createDirectories(Path.of(args[1]));
        try (Target target = ALL.get(args[0]).call()) {
            for (int i = 0; i < target.seeds().size(); i++) {
                Files.writeString(corpus.resolve("seed-" + i), target.seeds().get(i), ISO_8859_1);
            }
        }
    }

    public static void fuzzerInitialize(String[] args) throws Exception {
        // Jazzer takes a connection to anywhere else for a fault.
        BugDetectors.allowNetworkConnections((host, port) -> host.equals("127.0.0.1") || host.equals("localhost"));
        running = ALL.get(args[0]).call();
    }

    public static void fuzzerTestOneInput(byte[] input) throws Exception {
        running.check(input);
    }

    public static void fuzzerTearDown() throws IOException {
        running.close();
    }
}
