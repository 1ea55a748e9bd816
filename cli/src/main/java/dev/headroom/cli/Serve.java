package dev.headroom.cli;

import dev.headroom.cli.Signals.Signal;
import dev.headroom.core.settings.SettingsException;
import dev.headroom.proxy.Proxy;
import dev.headroom.proxy.config.Configuration;
import dev.headroom.proxy.config.ProxyConfig;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;

@Command(name = "serve", description = "Runs the proxy. SIGHUP reloads its configuration; SIGTERM or SIGINT stops it.")
final class Serve implements Callable<Integer> {
    private static final Logger LOG = LoggerFactory.getLogger(Serve.class);

    private final Map<String, String> environment;

    @Mixin
    ConfigurationOptions options = new ConfigurationOptions();

    Serve(Map<String, String> environment) {
        this.environment = environment;
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        BlockingQueue<Signal> signals = Signals.receive(Signal.values());
        ProxyConfig config = load();
        try (Proxy proxy = Proxy.start(config)) {
            LOG.info(
                    "listening on {} (transport {}, threads {})",
                    proxy.addresses().stream()
                            .map(NetUtil::toSocketAddressString)
                            .collect(Collectors.joining(", ")),
                    proxy.transport().name().toLowerCase(Locale.ROOT),
                    config.threads());
            Signal signal;
            while ((signal = signals.take()) == Signal.HUP) {
                reload(proxy);
            }
            LOG.info("stopping on SIG{}", signal);
        }
        LOG.info("stopped");
        return ExitCode.OK;
    }

    private ProxyConfig load() {
        Configuration configuration = options.load(environment);
        configuration.notices().forEach(LOG::warn);
        return configuration.proxy();
    }

    private void reload(Proxy proxy) {
        try {
            proxy.reload(load());
            LOG.info("reloaded the configuration");
        } catch (SettingsException | IllegalArgumentException e) {
            String.valueOf(e.getMessage())
                    .lines()
                    .forEach(problem -> LOG.error("reload failed, keeping the running configuration: {}", problem));
        } catch (RuntimeException e) {
            // Clients are being served, so not even a bug in reading a file may end the process.
            LOG.error("reload failed", e);
        }
    }
}
