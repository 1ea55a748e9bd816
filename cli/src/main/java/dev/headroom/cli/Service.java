package dev.headroom.cli;

import static dev.headroom.cli.os.Signal.HUP;
import static dev.headroom.cli.os.Signal.INT;
import static dev.headroom.cli.os.Signal.QUIT;
import static dev.headroom.cli.os.Signal.TERM;
import static dev.headroom.cli.os.Signal.USR1;
import static dev.headroom.cli.os.Signal.USR2;

import dev.headroom.cli.log.Log;
import dev.headroom.cli.os.Daemon;
import dev.headroom.cli.os.PidFile;
import dev.headroom.cli.os.Signal;
import dev.headroom.cli.os.Signals;
import dev.headroom.cli.os.Systemd;
import dev.headroom.cli.os.UnixUser;
import dev.headroom.cli.tenants.RegistryRoutes;
import dev.headroom.proxy.Proxy;
import dev.headroom.proxy.admin.Lifecycle;
import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.config.UnixSocket;
import dev.headroom.proxy.io.LocalSockets;
import dev.headroom.proxy.session.Shutdown;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The proxy as a Unix service, from its start to its end. One thread deals with the signals, in order. */
final class Service implements Lifecycle {
    /** The running process can neither hand over nor be drained beside this one. */
    static final class NeedsRestart extends IOException {
        NeedsRestart(String problem) {
            super(problem);
        }
    }

    private static final Logger LOG = LoggerFactory.getLogger(Service.class);

    /** An empty entry says that the proxy has ended, which the console can bring about too. */
    private final BlockingQueue<Optional<Signal>> events = new LinkedBlockingQueue<>();

    private final RegistryRoutes routes = new RegistryRoutes();
    private final Systemd systemd;
    private final ProxyConfig first;
    private final boolean replace;
    private final Optional<ProcessHandle> mainProcess;

    private final @Nullable PidFile pidFile;
    private Optional<ProcessHandle> predecessor = Optional.empty();
    private volatile boolean drainsByDeadline;
    private volatile boolean replaced;
    private boolean toldToStop;

    /** @param replace whether it takes over from the process that holds the pidfile, or that is the service's main one */
    Service(ProxyConfig first, boolean replace, Map<String, String> environment) {
        this.first = first;
        this.replace = replace;
        Path path = first.process().pidFile();
        pidFile = path == null ? null : new PidFile(path);
        systemd = new Systemd(environment);
        mainProcess = replace ? Systemd.mainProcess(environment) : Optional.empty();
    }

    void run() throws IOException, InterruptedException {
        Signals.receive(signal -> events.add(Optional.of(signal)), HUP, INT, TERM, USR1, USR2, QUIT);
        try (Proxy proxy = Proxy.start(first, this, routes)) {
            if (pidFile != null) {
                pidFile.write();
            }
            if (predecessor.isPresent()) {
                LOG.info("replacing process {}", predecessor.get().pid());
                if (!proxy.takeOver()) {
                    INT.sendTo(predecessor.get());
                }
            }
            announce(proxy, first);
            obeySignals(proxy);
        } finally {
            if (pidFile != null) {
                pidFile.remove();
            }
        }
        LOG.info("stopped");
    }

    @Override
    public void beforeListening() throws IOException {
        String user = first.process().user();
        if (user != null) {
            UnixUser.become(user);
        }
        adopt(first);
        first.source().notices().forEach(LOG::warn);
        predecessor = mainProcess;
        if (pidFile != null && predecessor.isEmpty()) {
            predecessor = pidFile.holder();
            if (predecessor.isPresent()) {
                requireReplaceable(predecessor.get(), pidFile);
            }
        }
    }

    private void requireReplaceable(ProcessHandle holder, PidFile file) throws IOException {
        String problem = "the pidfile " + file.path() + " names process " + holder.pid() + ", which ";
        if (!replace) {
            throw new IOException(problem + "is running");
        }
        if (!file.wasWrittenBy(holder)) {
            throw new IOException(problem + "started after it was written. Remove the file if that is not a pooler.");
        }
    }

    @Override
    public boolean replacesAnother() {
        return predecessor.isPresent();
    }

    @Override
    public @Nullable String handOverName() {
        return pidFile != null || systemd.isPresent()
                ? LocalSockets.nameOf(ProcessHandle.current().pid())
                : null;
    }

    @Override
    public @Nullable String predecessorName() {
        return predecessor.map(process -> LocalSockets.nameOf(process.pid())).orElse(null);
    }

    @Override
    public void cannotTakeOver(String reason) throws IOException {
        String problem = "cannot take over the clients of process "
                + predecessor.orElseThrow().pid() + ": " + reason;
        // A main process that drains would take the whole service down with it.
        if (mainProcess.isPresent()) {
            throw new NeedsRestart(problem + ". Restart the service");
        }
        if (!first.sockets().reusePort()) {
            throw new NeedsRestart(
                    problem + ". Stop it first. To have it drain beside this one, both need so_reuseport");
        }
        LOG.warn("{}. It will close them between transactions, and they have to connect again", problem);
    }

    @Override
    public void replacedBy(long pid) {
        replaced = true;
        systemd.replacedBy(pid);
    }

    @Override
    public void reinstated() {
        replaced = false;
        try {
            if (pidFile != null) {
                pidFile.write();
            }
        } catch (IOException e) {
            LOG.error(e.getMessage());
        }
    }

    private void announce(Proxy proxy, ProxyConfig config) throws IOException {
        Stream<String> addresses = Stream.concat(
                proxy.addresses().stream().map(NetUtil::toSocketAddressString),
                Stream.ofNullable(config.unixSocket()).map(UnixSocket::directory));
        LOG.info(
                "listening on {} (transport {}, threads {})",
                String.join(", ", addresses.toList()),
                proxy.transport().name().toLowerCase(Locale.ROOT),
                config.threads());
        systemd.ready();
        if (Daemon.isCopy()) {
            Daemon.detach(mainProcess.isPresent());
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Adding to the queue cannot fail.
    private void obeySignals(Proxy proxy) throws InterruptedException {
        proxy.ended().whenComplete((done, failure) -> events.add(Optional.empty()));
        for (Optional<Signal> event = events.take(); event.isPresent(); event = events.take()) {
            obey(event.get(), proxy);
        }
    }

    private void obey(Signal signal, Proxy proxy) {
        switch (signal) {
            case HUP -> proxy.reload();
            case USR1, USR2 -> pauseOrResume(signal, proxy);
            default -> stop(signal, proxy);
        }
    }

    private static void pauseOrResume(Signal signal, Proxy proxy) {
        if (proxy.isShuttingDown()) {
            LOG.info("got SIG{} while shutting down, ignoring", signal);
        } else if (signal == USR1) {
            LOG.info(proxy.pause() ? "pausing on SIGUSR1" : "got SIGUSR1, but is paused already");
        } else {
            LOG.info(proxy.resume() ? "resuming on SIGUSR2" : "got SIGUSR2, but is not paused");
        }
    }

    private void stop(Signal signal, Proxy proxy) {
        // A service manager signals both processes, and the newer one's word may come before this one's own signal.
        boolean repeated = proxy.isShuttingDown() && (toldToStop || !replaced);
        toldToStop = true;
        if (signal == QUIT || repeated) {
            LOG.info("stopping on SIG{}, at once", signal);
            proxy.shutdown(Shutdown.IMMEDIATE);
        } else if (drainsByDeadline || isReplaced()) {
            LOG.info("stopping on SIG{}, closing clients between transactions", signal);
            proxy.shutdown(Shutdown.DRAIN);
        } else if (signal == INT) {
            LOG.info("stopping on SIGINT, once no backend is in use");
            proxy.shutdown(Shutdown.WAIT_FOR_SERVERS);
        } else {
            LOG.info("stopping on SIGTERM, once all clients have left");
            proxy.shutdown(Shutdown.WAIT_FOR_CLIENTS);
        }
    }

    /** PgBouncer's forms could wait for ever, or fail the requests that are queued. A restart should do neither. */
    private boolean isReplaced() {
        try {
            return replaced || (pidFile != null && pidFile.holder().isPresent());
        } catch (IOException e) {
            return false;
        }
    }

    private void adopt(ProxyConfig config) throws IOException {
        routes.follow(config);
        drainsByDeadline = !config.process().shutdownTimeout().isZero();
        Log.configure(config.log());
    }

    @Override
    public void reloading() {
        systemd.reloading();
    }

    @Override
    public void configured(ProxyConfig running) {
        try {
            adopt(running);
        } catch (IOException e) {
            LOG.error("{}; the log goes on where it was", e.getMessage());
        }
        systemd.ready();
    }

    @Override
    public void stopping() {
        systemd.stopping();
    }
}
