package dev.headroom.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The hardware, versions and settings without which the figures mean nothing. */
final class Conditions {
    /** Headroom's launcher may have to build it first. */
    private static final int VERSION_LIMIT_SECONDS = 1200;

    /** An x86 processor gives its name, an Arm one only the numbers of its maker and design. */
    private static final Pattern PROCESSOR = Pattern.compile("(model name|CPU implementer|CPU part)\\s*:.*");

    private Conditions() {}

    static List<String> programs(Options options) throws IOException, InterruptedException {
        if (!System.getProperty("os.name").equals("Linux")) {
            throw new IOException("the benchmarks read /proc, so they need Linux");
        }
        List<String> versions = new ArrayList<>(List.of(version(options.pgbench)));
        if (options.pgbouncer != null) {
            versions.add(version(options.pgbouncer.toString()));
        }
        versions.add(version(options.headroom.toAbsolutePath().toString()));
        return versions;
    }

    private static String version(String program) throws IOException, InterruptedException {
        return Child.run(List.of(program, "--version"), Map.of(), VERSION_LIMIT_SECONDS)
                .lines()
                .findFirst()
                .orElse(program);
    }

    static String describe(Rig rig, List<String> programs) throws IOException, SQLException, InterruptedException {
        Options options = rig.options();
        Map<String, String> environment = new TreeMap<>(System.getenv());
        environment.keySet().removeIf(name -> !name.startsWith("HEADROOM_"));
        try (Pooler headroom = new HeadroomLaunch(rig, Login.TRUST).start()) {
            return String.join(
                    "\n",
                    "### conditions",
                    "",
                    "- Machine: " + machine() + ", shared by clients, poolers and server",
                    "- Programs: " + String.join("; ", programs) + "; PostgreSQL "
                            + rig.administer("SHOW server_version") + "; Java " + Runtime.version(),
                    "- Headroom: " + headroom.transport() + " transport" + changes(options.headroomSettings)
                            + changes(environment),
                    "- PgBouncer: " + (options.pgbouncer == null ? "not given" : "transaction mode")
                            + changes(options.pgbouncerSettings),
                    "- Runs: " + options.pairs + " of " + options.seconds + " s after " + options.warmupSeconds
                            + " s of warm-up; trials of " + options.trialSeconds + " s; scale " + options.scale
                            + "; up to " + options.jobs + " pgbench threads",
                    "");
        }
    }

    /** The output is meant to be published, so a value that may hold a password is left out. */
    static String changes(Map<String, String> settings) {
        return settings.entrySet().stream()
                .map(setting -> ", `" + setting.getKey() + "="
                        + (setting.getKey().matches("(?i).*(password|url)") ? "..." : setting.getValue()) + "`")
                .collect(Collectors.joining());
    }

    private static String machine() throws IOException {
        String processor = Files.readAllLines(Path.of("/proc/cpuinfo")).stream()
                .filter(PROCESSOR.asMatchPredicate())
                .map(line -> line.replaceFirst("\\s*:", "").replace("model name ", ""))
                .distinct()
                .collect(Collectors.joining(", "));
        long kibibytes = Pooler.status(Files.readString(Path.of("/proc/meminfo")), "MemTotal");
        return Runtime.getRuntime().availableProcessors() + " cores of " + System.getProperty("os.arch") + " ("
                + processor + "), " + Table.number(kibibytes * 1024 / 1e9) + " GB, Linux "
                + System.getProperty("os.version");
    }
}
