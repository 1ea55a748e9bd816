package dev.headroom.cli;

import dev.headroom.core.settings.JdbcSettings;
import dev.headroom.core.settings.Layers;
import dev.headroom.core.settings.Problems;
import dev.headroom.core.settings.Settings;
import dev.headroom.core.settings.Settings.Effective;
import dev.headroom.core.settings.SettingsException;
import dev.headroom.core.settings.TextFile;
import dev.headroom.core.settings.ValueTypes;
import dev.headroom.proxy.config.Configuration;
import dev.headroom.proxy.tls.TlsContexts;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(name = "check", description = "Validates a configuration and prints the values that it sets, secrets hidden.")
final class Check implements Runnable {
    enum FrontEnd {
        PROXY,
        JDBC
    }

    private record Report(Settings settings, List<String> users, List<String> notices) {}

    private final Map<String, String> environment;

    @Option(
            names = "--for",
            paramLabel = "proxy|jdbc",
            description = "Who is to read it. Default: whoever its keys are for, or either if they are all shared.")
    @Nullable
    FrontEnd frontEnd;

    @Option(names = "--all", description = "Also prints the settings that are left at their defaults.")
    boolean all;

    @Mixin
    ConfigurationOptions options = new ConfigurationOptions();

    @Spec
    CommandSpec spec = CommandSpec.create();

    Check(Map<String, String> environment) {
        this.environment = environment;
    }

    @Override
    public void run() {
        Path file = options.file;
        if (frontEnd == FrontEnd.JDBC) {
            print(forJdbc());
        } else if (frontEnd == FrontEnd.PROXY || file == null || !TextFile.isToml(file)) {
            print(forProxy());
        } else {
            print(forWhicheverItIsWritten(file));
        }
    }

    private Report forWhicheverItIsWritten(Path file) {
        Layers layers = new Layers(JdbcSettings.DRIVER_SCHEMA, new Problems());
        layers.toml(file);
        layers.environment(environment);
        layers.overrides(options.overrides.pairs);
        Settings written = layers.settings();
        boolean jdbcKeys = JdbcSettings.OWN.stream()
                .anyMatch(key ->
                        written.written(key).filter(value -> !value.isDefault()).isPresent());
        if (layers.sawProxyKeys()) {
            Report proxy = forProxy();
            if (jdbcKeys) {
                forJdbc();
            }
            return proxy;
        }
        if (jdbcKeys) {
            return forJdbc();
        }
        try {
            return forProxy();
        } catch (SettingsException refused) {
            Report jdbc;
            try {
                jdbc = forJdbc();
            } catch (SettingsException too) {
                throw too.problems().size() < refused.problems().size() ? too : refused;
            }
            List<String> notices = new ArrayList<>(jdbc.notices());
            notices.add("This is valid for the JDBC pool alone. The proxy would refuse it:");
            refused.problems().forEach(problem -> notices.add("  " + problem));
            return new Report(jdbc.settings(), jdbc.users(), notices);
        }
    }

    private Report forProxy() {
        Configuration configuration = options.load(environment);
        List<String> notices = new ArrayList<>(configuration.notices());
        try {
            notices.addAll(new TlsContexts(configuration.proxy()).dateWarnings());
        } catch (IllegalArgumentException e) {
            throw new SettingsException(String.valueOf(e.getMessage()));
        }
        return new Report(configuration.settings(), configuration.users(), notices);
    }

    private Report forJdbc() {
        Problems problems = new Problems();
        Settings settings = JdbcSettings.load(options.file, environment, options.overrides.pairs, problems);
        return new Report(settings, List.of(), problems.notices());
    }

    private void print(Report report) {
        PrintWriter out = spec.commandLine().getOut();
        List<Effective> shown =
                all ? report.settings().effective() : report.settings().chosen();
        for (Effective setting : shown) {
            out.printf("%-50s # %s%n", setting.key() + " = " + setting.value(), setting.source());
        }
        if (!report.users().isEmpty()) {
            out.println(
                    report.users().stream().map(ValueTypes::quote).collect(Collectors.joining(", ", "# Users: ", "")));
        }
        if (!all) {
            out.printf(
                    "# %d other settings have their defaults, which --all prints.%n",
                    report.settings().effective().size() - shown.size());
        }
        out.flush();
        report.notices().forEach(spec.commandLine().getErr()::println);
    }
}
