package dev.headroom.cli;

import static dev.headroom.cli.HeadroomProcess.PATIENCE;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A Unix datagram socket, which the JDK cannot open, in the place of systemd's or syslog's. */
final class Datagrams implements AutoCloseable {
    private static final String LISTENER = """
            import socket, sys
            s = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
            s.bind(sys.argv[1].replace('@', '\\0'))
            print('bound', flush=True)
            while True:
                print(s.recv(65536).decode().replace('\\n', ' '), flush=True)
            """;

    private final Process listener;
    private final Path received;
    private int taken;

    Datagrams(String address, Path directory) throws IOException {
        received = Files.createTempFile(directory, "datagrams", ".log");
        listener = new ProcessBuilder("/usr/bin/python3", "-c", LISTENER, address)
                .redirectOutput(received.toFile())
                .start();
        next();
    }

    /** Line breaks become spaces. */
    String next() throws IOException {
        await().atMost(PATIENCE).until(() -> Files.readAllLines(received).size() > taken);
        return Files.readAllLines(received).get(taken++);
    }

    @Override
    public void close() {
        listener.destroyForcibly();
    }
}
