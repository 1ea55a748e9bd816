package dev.headroom.proxy.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HashMap;
import java.util.Map;

/**
 * An answer to a request.
 *
 * @param body not changed once it is here
 * @param headers these replace the server's own, which forbid caching, framing and all active content
 */
@SuppressWarnings("ArrayRecordComponent") // Replies are never compared, and a copy of each page would be waste.
public record Reply(int status, String contentType, byte[] body, Map<String, String> headers) {
    public static Reply ok(String contentType, byte[] body) {
        return new Reply(200, contentType, body, Map.of());
    }

    public static Reply line(int status, String text) {
        return new Reply(status, "text/plain; charset=utf-8", (text + "\n").getBytes(UTF_8), Map.of());
    }

    public Reply with(String header, String value) {
        Map<String, String> more = new HashMap<>(headers);
        more.put(header, value);
        return new Reply(status, contentType, body, more);
    }
}
