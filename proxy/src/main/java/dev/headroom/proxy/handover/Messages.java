package dev.headroom.proxy.handover;

import dev.headroom.proxy.handover.Message.Cancel;
import dev.headroom.proxy.handover.Message.Client;
import dev.headroom.proxy.handover.Message.Dismiss;
import dev.headroom.proxy.handover.Message.Go;
import dev.headroom.proxy.handover.Message.Hello;
import dev.headroom.proxy.handover.Message.Holds;
import dev.headroom.proxy.handover.Message.Listener;
import dev.headroom.proxy.handover.Message.Refused;
import dev.headroom.proxy.handover.Message.Signal;
import dev.headroom.proxy.handover.Message.Take;
import dev.headroom.proxy.handover.Message.Welcome;
import dev.headroom.wire.Frame;
import dev.headroom.wire.Frames;
import io.netty.buffer.ByteBuf;

/** Writes and reads {@link Message}s, which are framed as PostgreSQL's are. */
public final class Messages {
    private Messages() {}

    public static void write(ByteBuf buffer, Message message) {
        int mark = Frames.begin(buffer, (byte) 0);
        buffer.setByte(mark - 1, writeBody(new Fields(buffer), message));
        Frames.end(buffer, mark);
    }

    /** Returns its type. */
    private static char writeBody(Fields out, Message message) {
        if (message instanceof Hello hello) {
            out.put(hello.version()).put(hello.name());
            return 'H';
        } else if (message instanceof Refused refused) {
            out.put(refused.reason()).put(refused.busy());
            return 'R';
        } else if (message instanceof Listener listener) {
            out.put(listener.name());
            return 'L';
        } else if (message instanceof Welcome welcome) {
            out.put(welcome.older())
                    .put(welcome.samples(), ClientFields::write)
                    .put(welcome.clients())
                    .put(welcome.backends());
            return 'W';
        } else if (message instanceof Holds holds) {
            HoldFields.write(out, holds.holds());
            return 'O';
        } else if (message instanceof Take take) {
            out.put(take.name()).put(take.pid()).put(take.listeners()).put(take.timeoutMillis());
            return 'T';
        } else if (message instanceof Client client) {
            ClientFields.write(out, client);
            return 'C';
        } else if (message instanceof Dismiss dismiss) {
            out.put(dismiss.sqlState()).put(dismiss.message());
            return 'D';
        } else if (message instanceof Go go) {
            out.put(go.input()).put(go.output());
            return 'G';
        } else if (message instanceof Cancel cancel) {
            out.put(cancel.key());
            return 'X';
        }
        out.put(((Signal) message).name());
        return 'S';
    }

    /** Throws {@link ProtocolException} if it is malformed. */
    public static Message read(Frame frame) {
        Fields in = new Fields(frame.body());
        Message message = switch (frame.type()) {
            case 'H' -> new Hello(in.number(Integer.MAX_VALUE), in.text());
            case 'R' -> new Refused(in.text(), in.flag());
            case 'L' -> new Listener(in.text());
            case 'W' ->
                new Welcome(
                        in.list(Fields::text),
                        in.list(ClientFields::read),
                        in.number(Integer.MAX_VALUE),
                        in.number(Integer.MAX_VALUE));
            case 'O' -> new Holds(HoldFields.read(in));
            case 'T' -> new Take(in.text(), in.number(), in.set(), in.number());
            case 'C' -> ClientFields.read(in);
            case 'D' -> new Dismiss(in.text(), in.text());
            case 'G' -> new Go(in.text(), in.text());
            case 'X' -> new Cancel(in.text());
            case 'S' -> in.constant(Signal.class);
            default -> throw Fields.malformed();
        };
        if (frame.body().isReadable()) {
            throw Fields.malformed();
        }
        return message;
    }
}
