package dev.headroom.proxy.io;

import io.netty.channel.Channel;
import io.netty.channel.socket.SocketChannel;
import java.util.concurrent.TimeUnit;

/**
 * When a link lets its input pile up before reading on. PostgreSQL writes a large result 8 kB at a time, and waking for
 * each piece costs more than copying it.
 */
final class Pacing {
    /** Also the most that it adds to a transfer's time. */
    static final long PAUSE = TimeUnit.MICROSECONDS.toNanos(400);

    /** This much input with no output in between makes a transfer. */
    private static final int TRANSFER = 1024 * 1024;

    private static final int SMALL_READ = 64 * 1024;

    private long receivedAtOutput;
    private long receivedAtRead;

    /** Each call takes the link's total input so far. */
    void wrote(long received) {
        receivedAtOutput = received;
    }

    /** Called once all that was waiting has been read. */
    boolean isTrickle(long received) {
        long read = received - receivedAtRead;
        receivedAtRead = received;
        return received - receivedAtOutput > TRANSFER && read < SMALL_READ;
    }

    /** A smaller socket buffer would fill during a pause, and stop the sender. */
    static boolean hasRoom(Channel channel) {
        return channel instanceof SocketChannel socket
                && socket.isActive()
                && socket.config().getReceiveBufferSize() >= 4 * SMALL_READ;
    }
}
