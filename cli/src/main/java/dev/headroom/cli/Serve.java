package dev.headroom.cli;

import dev.headroom.cli.log.Log;
import dev.headroom.cli.os.Daemon;
import dev.headroom.cli.os.Systemd;
import dev.headroom.core.settings.SettingsException;
import dev.headroom.proxy.config.ProxyConfig;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(name = "serve", description = "Runs the proxy. SIGHUP reloads its configuration; SIGTERM or SIGINT stops it.")
final class Serve implements Callable<Integer> {
    private static final int MAX_VERBOSITY = 3;
    private static final int NEEDS_RESTART = 3;

    private final Map<String, String> environment;

    @Mixin
    ConfigurationOptions options = new ConfigurationOptions();

    @Option(
            names = {"-d", "--daemon"},
            description = "Goes into the background once it is listening. Needs a pidfile, and a logfile or syslog.")
    boolean daemon;

    @Option(
            names = {"-q", "--quiet"},
            description = "Does not log to standard error.")
    boolean quiet;

    @Option(
            names = {"-v", "--verbose"},
            description = "Logs more. May be repeated.")
    boolean[] verbose = {};

    @Option(
            names = {"-u", "--user"},
            paramLabel = "USER",
            description = "Switches to this user after reading the configuration.")
    @Nullable
    String user;

    @Option(names = "--replace", description = "Takes over the sockets and the clients of the process in the pidfile.")
    boolean replace;

    @Option(
            names = {"-R", "--reboot"},
            hidden = true)
    boolean reboot;

    @Spec
    CommandSpec spec = CommandSpec.create();

    Serve(Map<String, String> environment) {
        this.environment = environment;
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (reboot) {
            throw new SettingsException(
                    "-R (--reboot) is not supported. To restart without disconnecting anyone, use --replace.");
        }
        if (verbose.length > 0) {
            options.overrides.pairs.add("proxy.verbose=" + Math.min(verbose.length, MAX_VERBOSITY));
        }
        if (user != null) {
            options.overrides.pairs.add("proxy.user=" + user);
        }
        if (daemon && !Daemon.isCopy()) {
            return Daemon.startCopy(
                    Main.class, spec.root().commandLine().getParseResult().originalArgs());
        }
        boolean supervised = replace && Systemd.mainProcess(environment).isPresent();
        if (quiet || (daemon && !supervised)) {
            Log.quiet();
        }
        ProxyConfig config = options.load(environment).proxy();
        if (!supervised) {
            requireWhatTheFlagsNeed(config);
        }
        try {
            new Service(config, replace, environment).run();
        } catch (Service.NeedsRestart e) {
            Log.lastWords(String.valueOf(e.getMessage()));
            spec.commandLine().getErr().println("headroom: " + e.getMessage());
            return NEEDS_RESTART;
        } catch (IOException e) {
            Log.lastWords(String.valueOf(e.getMessage()));
            throw e;
        }
        return ExitCode.OK;
    }

    private void requireWhatTheFlagsNeed(ProxyConfig config) {
        boolean pidFile = config.process().pidFile() != null;
        if (daemon && !(pidFile && (config.log().file() != null || config.log().syslog()))) {
            throw new SettingsException("--daemon needs the setting pidfile, and either logfile or syslog.");
        }
        if (replace && !pidFile) {
            throw new SettingsException("--replace needs the setting pidfile, in both processes.");
        }
    }
}
