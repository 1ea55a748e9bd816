package dev.headroom.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The input is what a server says, in turns with tildes between them: one for the startup packet, and one for each request
 * after it. Then it hangs up. The proxy foresees all of it, and its client gets whole messages and comes to an end.
 */
final class ServerTarget implements Target {
    private static final String REQUESTS =
            "QSET a.b = 1; PREPARE p AS SELECT 1\0|Ps\0SELECT f()\0\0\0|B\0s\0\0\0\0\0\0\0|E\0\0\0\0\0|S|X";
    private static final String LOGIN =
            "R\0\0\0\0|Sserver_version\00018\0|Sclient_encoding\0UTF8\0|K\0\0\0\1\0\0\0\2|ZI~CSET\0|ZI~";

    /** A server that has not said enough for the proxy to go on hangs up after this long. */
    private static final int TURN_MILLIS = 20;

    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final WatchedProxy proxy =
            new WatchedProxy(listener.getLocalPort(), "users.ann.password=secret", "database.acquire_timeout=100ms");

    /** Each input has a database of its own, so that the proxy remembers nothing of the last. */
    private final Map<String, String> scripts = new ConcurrentHashMap<>();

    private int inputs;

    ServerTarget() throws IOException {
        Thread server = new Thread(this::serve, "scripted-server");
        server.setDaemon(true);
        server.start();
    }

    @Override
    public List<String> seeds() {
        String columns = "T\0\1f\0\0\0\0\0\0\0\0\0\0\31\377\377\377\377\377\377\0\0|";
        return List.of(
                LOGIN + "CSET\0|CPREPARE\0|STimeZone\0UTC\0|ZI~1|t\0\0|" + columns
                        + "2|D\0\1\377\377\377\377|CSELECT 1\0|ZI"
                        + "~D\0\1\0\0\0\1x|ZI~D\0\3\0\0\0\4read\0\0\0\00266\0\0\0\0|ZI~D\0\2\0\0\0\1s\0\0\0\00231|ZI",
                LOGIN + "NSNOTICE\0\0|A\0\0\0\1a\0b\0|ESERROR\0C42601\0Mno\0\0|ZE~ESFATAL\0VFATAL\0C57P01\0\0",
                LOGIN + "G\0\0\0|H\0\0\0|d1|c|V\0\0\0\0|s|n|I|3|!D\0\1\0\0",
                "R\0\0\0\5salt~R\0\0\0\0|v\0\3\0\0\0\0\0\0|ZI",
                "R\0\0\0\12SCRAM-SHA-256\0\0~R\0\0\0\13r=a,s=YQ==,i=1",
                "ESFATAL\0C3D000\0Mno such database\0\0");
    }

    @Override
    public void check(byte[] input) {
        String database = "d" + ++inputs;
        scripts.put(database, new String(input, ISO_8859_1));
        proxy.watch(() -> {
            try (Peer client = Peer.client(proxy.port(), "ann", database)) {
                client.send(Peer.frame(REQUESTS));
                client.readToEnd();
            }
        });
        scripts.remove(database);
    }

    private void serve() {
        while (!listener.isClosed()) {
            try (Socket socket = listener.accept();
                    Peer backend = new Peer(socket)) {
                String script = scripts.remove(backend.readCounted().replaceFirst("(?s).*database\0(\\w+).*", "$1"));
                socket.setSoTimeout(TURN_MILLIS);
                for (String turn : (script == null ? "ESFATAL\0C3D000\0\0" : script).split("~", -1)) {
                    backend.send(Peer.frame(turn));
                    if (socket.getInputStream().read(new byte[1 << 16]) < 0) {
                        break;
                    }
                }
            } catch (IOException endOfTheScript) {
                // The proxy has hung up or fallen silent, and the next connection has its own script.
            }
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
        proxy.close();
    }
}
