package dev.headroom.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.core.queries.QueryFilter;
import dev.headroom.core.queries.Throttle;
import dev.headroom.proxy.admin.OperatorHolds;
import dev.headroom.proxy.handover.Message;
import dev.headroom.proxy.handover.Messages;
import dev.headroom.proxy.io.Digest;
import dev.headroom.proxy.io.SocketAddresses;
import dev.headroom.proxy.pool.Destination;
import dev.headroom.proxy.session.SessionSnapshot;
import dev.headroom.proxy.session.SessionSnapshot.Settings;
import dev.headroom.wire.Frame;
import dev.headroom.wire.Frames;
import dev.headroom.wire.ProtocolException;
import dev.headroom.wire.auth.Secret;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** A message of the hand-over is refused as malformed, or means the same when it is written and read again. */
final class HandOverTarget implements Target {
    @Override
    public List<String> seeds() {
        Map<String, String> values = Map.of("work_mem", "5MB", "app.id", "\303\251");
        Settings settings = new Settings(values, Set.of("app.id"));
        InetSocketAddress address = new InetSocketAddress(InetAddress.getLoopbackAddress(), 6432);
        Message.Client client = new Message.Client(
                "shop",
                "ann",
                "psql",
                "12345678",
                new Destination.Vouching("ann", true, true, false),
                List.of(new Secret.Exported("pencil", "", "")),
                Message.Carrier.THIS_CONNECTION,
                new SocketAddresses.Relayed("headroom-1", address, address, "TLSv1.3"),
                "marker",
                new SessionSnapshot(
                        "target",
                        settings,
                        settings,
                        settings,
                        values,
                        values,
                        List.of(new SessionSnapshot.Statement(
                                "s", "SELECT 1\0\0\0", 8, false, List.of(), "\0\0", new Digest(1, 2, 3, 4))),
                        Set.of("news"),
                        new SessionSnapshot.Requirements(values, false, values.keySet(), true, values, values),
                        true,
                        false));
        return Stream.of(
                        new Message.Hello(Message.VERSION, "headroom-2"),
                        new Message.Refused("no", true),
                        new Message.Listener("clients 127.0.0.1:6432"),
                        new Message.Welcome(List.of("headroom-1"), List.of(client), 1000, 32),
                        new Message.Holds(new OperatorHolds(
                                false,
                                Set.of("shop"),
                                Set.of("shop"),
                                Set.of(),
                                List.of(new Throttle(
                                        "a",
                                        new QueryFilter(List.of("action=export"), 7L, "psql", null, "shop"),
                                        2,
                                        false)),
                                Set.of("b"))),
                        new Message.Take("headroom-2", 2, Set.of("http"), 1000),
                        client,
                        new Message.Dismiss("3D000", "no such database"),
                        new Message.Go("Q", "A"),
                        new Message.Cancel("12345678"),
                        Message.Signal.YES)
                .map(message -> new String(write(message), ISO_8859_1))
                .toList();
    }

    /** The type and the body, since a fuzzer would seldom get the length between them right. */
    private static byte[] write(Message message) {
        ByteBuf out = Unpooled.buffer();
        Messages.write(out, message);
        out.setByte(Frames.HEADER - 1, out.getByte(0)).skipBytes(Frames.HEADER - 1);
        byte[] bytes = ByteBufUtil.getBytes(out);
        out.release();
        return bytes;
    }

    private static Message read(byte[] input) {
        return Messages.read(new Frame(input[0], Unpooled.wrappedBuffer(input).skipBytes(1)));
    }

    @Override
    public void check(byte[] input) {
        if (input.length == 0) {
            return;
        }
        Message message;
        try {
            message = read(input);
        } catch (ProtocolException refused) {
            return;
        }
        assertThat(read(write(message))).isEqualTo(message);
    }
}
