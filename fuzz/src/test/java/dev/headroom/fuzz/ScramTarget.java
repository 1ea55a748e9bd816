package dev.headroom.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.wire.auth.AuthException;
import dev.headroom.wire.auth.Challenge;
import dev.headroom.wire.auth.Responder;
import dev.headroom.wire.auth.Secret;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/**
 * Our client logs in to our server, and the input changes one message on the way: its first byte says which, the next two
 * where and how much to cut, and the rest what to put there. Only an exchange that still says the same may succeed.
 */
final class ScramTarget implements Target {
    private static final String PASSWORD = "correct horse";
    private static final Secret SECRET = Secret.ofPassword("ann", PASSWORD);
    private static final byte[] CERTIFICATE_HASH = new byte[32];
    private static final int MESSAGES = 5;
    private static final int CLIENT_FINAL = 3;
    private static final int SERVER_FINAL = 4;

    @Override
    public List<String> seeds() {
        return List.of(
                "\0\0\0",
                "\5\0\0",
                "\0\0\377\0\0\0\3",
                "\0\0\377\0\0\0\5salt",
                "\5\4\23",
                "\1\16\377\377\377\377\377",
                "\1\16\377\0\0\0\23y,a=b,m=c,n=,r=d,e=f",
                "\2\377\0,x=1",
                "\3\6\0,x=1",
                "\4\4\377e=invalid-proof",
                "\4\0\377\0\0\0\0");
    }

    @Override
    public void check(byte[] input) {
        if (input.length < 3) {
            return;
        }
        int victim = Byte.toUnsignedInt(input[0]) % MESSAGES;
        byte[] endPoint = Byte.toUnsignedInt(input[0]) / MESSAGES % 2 == 0 ? null : CERTIFICATE_HASH;
        Challenge server = Challenge.scram("ann", SECRET, endPoint, 1);
        Responder client = new Responder("ann", SECRET, endPoint, false);
        byte[] message = server.opening();
        boolean changed = false;
        boolean differs = false;
        int step = 0;
        try {
            for (; step < MESSAGES && message != null; step++) {
                if (step == victim) {
                    byte[] edited = edit(message, input);
                    changed = !Arrays.equals(message, edited);
                    differs = step > 0 && !signedPart(step, message).equals(signedPart(step, edited));
                    message = edited;
                }
                message = step % 2 == 0 ? client.respond(message) : server.respond(message);
            }
            assertThat(differs).as("a changed exchange succeeded").isFalse();
            assertThat(changed || server.isAuthenticated()).isTrue();
        } catch (AuthException refused) {
            assertThat(changed).as("an unchanged exchange failed").isTrue();
            assertThat(refused.getMessage()).doesNotContain(PASSWORD);
            assertThat(server.isAuthenticated()).isEqualTo(step == SERVER_FINAL);
        }
    }

    private static byte[] edit(byte[] message, byte[] input) {
        int from = Math.min(message.length, Byte.toUnsignedInt(input[1]));
        int to = Math.min(message.length, from + Byte.toUnsignedInt(input[2]));
        return ByteBuffer.allocate(message.length - (to - from) + input.length - 3)
                .put(message, 0, from)
                .put(input, 3, input.length - 3)
                .put(message, to, message.length - to)
                .array();
    }

    /** Base64 has several ways to end, and extensions may follow the server's signature. */
    private static String signedPart(int step, byte[] message) {
        String text = new String(message, ISO_8859_1);
        return step < CLIENT_FINAL ? text : text.replaceFirst("(?s)([pv]=[\\w+/]{42})[\\w+/]=?(,.*)?\\z", "$1");
    }
}
