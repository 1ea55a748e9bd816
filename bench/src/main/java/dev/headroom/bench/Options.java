package dev.headroom.bench;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** Which programs are measured, and for how long. */
final class Options {
    @Option(names = "--pgbouncer", paramLabel = "PATH", description = "The PgBouncer to compare with, 1.24 or later.")
    @Nullable
    Path pgbouncer;

    @Option(names = "--pgbench", paramLabel = "PATH", description = "The pgbench to run, 14 or later.")
    String pgbench = "pgbench";

    @Option(names = "--postgres-bin", paramLabel = "DIR", description = "Run this PostgreSQL, not the bundled one.")
    @Nullable
    Path postgresBin;

    @Option(names = "--headroom", paramLabel = "PATH", description = "The launcher of the Headroom to measure.")
    Path headroom = Path.of(System.getProperty("headroom.launcher", "./headroom"));

    @Option(names = "--set", paramLabel = "KEY=VALUE", description = "A setting for Headroom.")
    Map<String, String> headroomSettings = new LinkedHashMap<>();

    @Option(names = "--pgbouncer-set", paramLabel = "KEY=VALUE", description = "A setting for PgBouncer.")
    Map<String, String> pgbouncerSettings = new LinkedHashMap<>();

    @Option(names = "--pairs", paramLabel = "N", converter = Positive.class, description = "Rounds of measured runs.")
    int pairs = 5;

    @Option(names = "--seconds", paramLabel = "N", converter = Positive.class, description = "Length of each run.")
    int seconds = 10;

    @Option(
            names = "--warmup",
            paramLabel = "N",
            converter = Positive.class,
            description = "Seconds of warm-up for each Headroom process.")
    int warmupSeconds = 15;

    @Option(
            names = "--trial",
            paramLabel = "N",
            converter = Positive.class,
            description = "Seconds for each trial of a PgBouncer setting, and of warm-up for all but Headroom.")
    int trialSeconds = 2;

    @Option(names = "--no-direct", description = "Leave out the runs without a pooler.")
    boolean noDirect;

    @Option(
            names = "--grace",
            paramLabel = "N",
            converter = Positive.class,
            description = "Seconds that a run may overrun before it counts as hung.")
    int graceSeconds = 15;

    @Option(names = "--scale", paramLabel = "N", converter = Positive.class, description = "pgbench's scale factor.")
    int scale = 32;

    @Option(names = "--jobs", paramLabel = "N", converter = Positive.class, description = "pgbench's threads.")
    int jobs = Runtime.getRuntime().availableProcessors();

    static final class Positive implements ITypeConverter<Integer> {
        @Override
        public Integer convert(String value) {
            if (!value.matches("[1-9][0-9]{0,5}")) {
                throw new TypeConversionException("'" + value + "' is not a whole number from 1 to 999999");
            }
            return Integer.valueOf(value);
        }
    }
}
