package dev.headroom.cli;

import dev.headroom.cli.demo.DemoRun;
import dev.headroom.cli.os.Signal;
import dev.headroom.cli.os.Signals;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Help.Ansi;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(name = "demo", description = "Shows writes moving beside heavy reads, on a throwaway PostgreSQL.")
final class Demo implements Callable<Integer> {
    @Option(names = "--seconds", paramLabel = "N", description = "Measures for this long. Default: until Ctrl-C.")
    @Nullable
    Integer seconds;

    @Spec
    CommandSpec spec = CommandSpec.create();

    @Override
    public Integer call() throws IOException, SQLException, InterruptedException {
        if (seconds != null && seconds < 1) {
            throw new ParameterException(spec.commandLine(), "--seconds must be at least 1, not " + seconds);
        }
        if (ClassLoader.getSystemResource("dev/headroom/embedded/EmbeddedServer.class") == null) {
            throw new IOException("the demo needs a PostgreSQL of its own, which this package leaves out."
                    + " Run ./headroom demo in a checkout of the sources.");
        }
        BlockingQueue<Signal> stop = new LinkedBlockingQueue<>();
        Signals.receive(stop::add, Signal.INT, Signal.TERM);
        boolean redraw = Ansi.AUTO.enabled() && !"dumb".equals(System.getenv("TERM"));
        try {
            new DemoRun(spec.commandLine().getOut(), redraw, stop)
                    .run(seconds == null ? null : Duration.ofSeconds(seconds));
        } catch (IOException | SQLException e) {
            // Ctrl-C also reaches the programs that are setting PostgreSQL up, and their failure can arrive first.
            if (stop.poll(250, TimeUnit.MILLISECONDS) == null) {
                throw e;
            }
        }
        return ExitCode.OK;
    }
}
