package dev.headroom.proxy.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.headroom.proxy.Proxy;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.util.Base64;

/** A reply from a proxy's HTTP server. Requests are written by hand, since the JDK's clients forbid a wrong one. */
public record Http(int status, String head, String body) {
    /** With a Host header, unless one is given. */
    public static Http get(Proxy proxy, String path, String... headers) {
        String lines = String.join("\r\n", headers) + (headers.length == 0 ? "" : "\r\n");
        return send(
                proxy,
                "GET " + path + " HTTP/1.1\r\n" + (lines.contains("Host:") ? "" : "Host: localhost\r\n") + lines
                        + "\r\n");
    }

    public static Http send(Proxy proxy, String request) {
        try (Socket socket = connect(proxy)) {
            socket.getOutputStream().write(request.getBytes(UTF_8));
            String[] reply = new String(socket.getInputStream().readAllBytes(), UTF_8).split("\r\n\r\n", 2);
            return new Http(Integer.parseInt(reply[0].substring(9, 12)), reply[0], reply[1]);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static Socket connect(Proxy proxy) throws IOException {
        Socket socket =
                new Socket(proxy.httpAddress().getAddress(), proxy.httpAddress().getPort());
        socket.setSoTimeout(30_000);
        return socket;
    }

    public static String basic(String credentials) {
        return "Authorization: Basic " + Base64.getEncoder().encodeToString(credentials.getBytes(UTF_8));
    }
}
