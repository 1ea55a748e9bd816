package dev.headroom.cli.os;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jna.NativeLong;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import java.util.Optional;
import org.slf4j.LoggerFactory;

/** Tells the service manager, if there is one, how the service is doing. The constants are Linux's. */
public final class Systemd {
    private static final short AF_UNIX = 1;
    private static final int SOCK_DGRAM = 2;

    private final String socket;
    private boolean stopping;
    private boolean replaced;

    public Systemd(Map<String, String> environment) {
        socket = environment.getOrDefault("NOTIFY_SOCKET", "");
    }

    /** The service's main process, if the service manager has started this one to reload the service. */
    public static Optional<ProcessHandle> mainProcess(Map<String, String> environment) {
        String pid = environment.getOrDefault("MAINPID", "");
        return environment.containsKey("NOTIFY_SOCKET") && pid.matches("\\d{1,9}")
                ? ProcessHandle.of(Long.parseLong(pid))
                : Optional.empty();
    }

    public boolean isPresent() {
        return !socket.isEmpty();
    }

    /** Only the main process is listened to, so it has to name its successor itself. It then has no more to say. */
    public synchronized void replacedBy(long pid) {
        tell("MAINPID=" + pid);
        replaced = true;
    }

    public void ready() {
        tell("READY=1");
    }

    /** Type=notify-reload wants the time on CLOCK_MONOTONIC, which is what nanoTime reads. */
    public void reloading() {
        tell("RELOADING=1\nMONOTONIC_USEC=" + System.nanoTime() / 1000);
    }

    /** The last word: a reload during the drain does not make the service ready again. */
    public synchronized void stopping() {
        tell("STOPPING=1");
        stopping = true;
    }

    private synchronized void tell(String state) {
        if (socket.isEmpty() || stopping || replaced) {
            return;
        }
        try {
            send(state.getBytes(UTF_8));
        } catch (IOException e) {
            LoggerFactory.getLogger(Systemd.class).warn(e.getMessage());
        }
    }

    private void send(byte[] message) throws IOException {
        byte[] name = socket.replaceFirst("^@", "\0").getBytes(UTF_8);
        byte[] address = ByteBuffer.allocate(Short.BYTES + name.length)
                .order(ByteOrder.nativeOrder())
                .putShort(AF_UNIX)
                .put(name)
                .array();
        String failure = "cannot notify systemd at " + socket;
        Libc libc = Libc.load();
        int fd = libc.check(libc.socket(AF_UNIX, SOCK_DGRAM, 0), failure);
        try {
            libc.check(libc.sendto(fd, message, new NativeLong(message.length), 0, address, address.length), failure);
        } finally {
            libc.close(fd);
        }
    }
}
