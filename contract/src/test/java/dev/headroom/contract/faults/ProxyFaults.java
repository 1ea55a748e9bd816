package dev.headroom.contract.faults;

import static dev.headroom.contract.faults.Fault.Harm.ANYBODY;
import static dev.headroom.contract.faults.Fault.Harm.NOBODY;
import static dev.headroom.contract.faults.Fault.Harm.THE_EXPOSED;

import dev.headroom.contract.faults.ClientLoad.Order;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** What clients, an operator and the kernel can do to the proxy. */
final class ProxyFaults {
    /** Longer ones would run into the deadline of the requests that they hold up. */
    private static final long LONGEST_HOLD_MILLIS = 2000;

    private static final int STANDARD_STREAMS = 3;

    private final ProxyUnderTest proxy;
    private final FrontEndUnderTest.Setting setting;
    private final Random random;
    private final MisbehavingClients misbehaving;

    ProxyFaults(ProxyUnderTest proxy, FrontEndUnderTest.Setting setting) {
        this.proxy = proxy;
        this.setting = setting;
        random = setting.random();
        misbehaving = new MisbehavingClients(proxy.port, random);
    }

    List<Fault> all() {
        return List.of(
                new Fault(
                        "clients vanish in mid-message",
                        NOBODY,
                        length -> Fault.repeat(length, 5, misbehaving::vanish)),
                new Fault("clients never read", NOBODY, length -> misbehaving.neverRead(holdMillis(length))),
                new Fault("clients leave work behind", NOBODY, length -> proxy.order(Order.ABANDON, length)),
                new Fault("clients aborted", THE_EXPOSED, length -> proxy.order(Order.ABORT, length)),
                new Fault("cancel storm", THE_EXPOSED, this::cancelStorm),
                new Fault("reloads", THE_EXPOSED, this::reloads),
                new Fault(
                        "upgrade whose new process dies",
                        ANYBODY,
                        length -> setting.capCheck()
                                .severing(() -> proxy.killSuccessor(Duration.ofMillis(random.nextInt(200))))),
                new Fault("pause", THE_EXPOSED, this::pause),
                new Fault("throttles", NOBODY, this::throttles),
                new Fault("flood of silent connections", ANYBODY, this::flood),
                new Fault("descriptors exhausted", ANYBODY, this::exhaustDescriptors));
    }

    private static long holdMillis(Duration length) {
        return Math.min(length.toMillis(), LONGEST_HOLD_MILLIS);
    }

    private void cancelStorm(Duration length) throws Exception {
        Fault.repeat(length, 0, () -> {
            proxy.order(Order.CANCEL, Duration.ofMillis(100));
            for (int i = 0; i < 20; i++) {
                misbehaving.cancelNobody();
            }
        });
    }

    /** Each resizes the pools, or changes the backends' TLS and so recycles them all, or must be refused. */
    private void reloads(Duration length) throws Exception {
        try (Connection console = proxy.console();
                Statement command = console.createStatement()) {
            Fault.repeat(length, 100, () -> {
                if (random.nextInt(4) == 0) {
                    Files.writeString(proxy.file, "[proxy");
                } else {
                    proxy.configure(random.nextInt(2, ConnectionCapCheck.POOL_SIZE + 1), random.nextBoolean());
                }
                proxy.child().signal("HUP");
            });
            proxy.configure(ConnectionCapCheck.POOL_SIZE, random.nextBoolean());
            command.execute("RELOAD");
        }
    }

    private void pause(Duration length) throws Exception {
        try (Connection console = proxy.console();
                Statement command = console.createStatement()) {
            command.setQueryTimeout((int) Await.LIMIT.toSeconds());
            command.execute("PAUSE");
            expectNoBackends();
            command.execute("RELOAD");
            Thread.sleep(holdMillis(length));
            expectNoBackends();
            command.execute("RESUME");
        }
    }

    /** Two that overlap come, change and go. One stays, with room for all, so that a place that has leaked shows. */
    private void throttles(Duration length) throws Exception {
        try (Connection console = proxy.console();
                Statement command = console.createStatement()) {
            command.execute("THROTTLE staying database=north max_connections=1");
            Fault.repeat(length, 0, () -> {
                String role = ClientProfile.ROLES.get(random.nextInt(ClientProfile.ROLES.size()));
                command.execute("THROTTLE passing user=" + role + " max_connections=" + random.nextInt(3));
                Thread.sleep(random.nextInt(100));
                command.execute("THROTTLE staying max_connections=" + random.nextInt(3));
                Thread.sleep(random.nextInt(100));
                command.execute("UNTHROTTLE passing");
            });
            command.execute("THROTTLE staying max_connections=1");
            Await.until("a throttle has held a request up", () -> proxy.sumOverThrottles("delayed") > 0);
            command.execute("THROTTLE staying max_connections=" + ChildJvm.DESCRIPTORS);
        }
    }

    private void expectNoBackends() throws SQLException {
        List<ConnectionCapCheck.Backend> left = setting.capCheck().now();
        if (!left.isEmpty()) {
            setting.history().violation("the server has backends of a paused proxy: " + left);
        }
    }

    /** More connections than the proxy has descriptors, none of which says a word. */
    private void flood(Duration length) throws Exception {
        List<Socket> silent = new ArrayList<>();
        try {
            for (int i = 0; i < ChildJvm.DESCRIPTORS * 2; i++) {
                silent.add(new Socket(InetAddress.getLoopbackAddress(), proxy.port));
            }
            needDescriptors(length);
        } finally {
            for (Socket socket : silent) {
                socket.close();
            }
        }
    }

    private void exhaustDescriptors(Duration length) throws Exception {
        proxy.child().limitDescriptors(STANDARD_STREAMS);
        needDescriptors(length);
        proxy.child().limitDescriptors(ChildJvm.DESCRIPTORS);
    }

    /** The proxy has to replace backends, take back their clients, and read its files. */
    private void needDescriptors(Duration length) throws Exception {
        Fault.repeat(length, 200, () -> {
            setting.serverFaults().terminateSome();
            proxy.child().signal("HUP");
        });
    }
}
