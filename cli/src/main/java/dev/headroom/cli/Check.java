package dev.headroom.cli;

import dev.headroom.core.settings.Settings.Effective;
import dev.headroom.core.settings.ValueTypes;
import dev.headroom.proxy.config.Configuration;
import java.io.PrintWriter;
import java.util.Map;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(name = "check", description = "Validates a configuration and prints the effective values, secrets hidden.")
final class Check implements Runnable {
    private final Map<String, String> environment;

    @Mixin
    ConfigurationOptions options = new ConfigurationOptions();

    @Spec
    CommandSpec spec = CommandSpec.create();

    Check(Map<String, String> environment) {
        this.environment = environment;
    }

    @Override
    public void run() {
        Configuration configuration = options.load(environment);
        PrintWriter out = spec.commandLine().getOut();
        for (Effective setting : configuration.effective()) {
            out.printf("%-50s # %s%n", setting.key() + " = " + setting.value(), setting.source());
        }
        if (!configuration.users().isEmpty()) {
            out.println(configuration.users().stream()
                    .map(ValueTypes::quote)
                    .collect(Collectors.joining(", ", "# Users: ", "")));
        }
        out.flush();
        configuration.notices().forEach(spec.commandLine().getErr()::println);
    }
}
