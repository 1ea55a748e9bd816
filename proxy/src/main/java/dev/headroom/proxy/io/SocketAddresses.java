package dev.headroom.proxy.io;

import io.netty.channel.Channel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.unix.PeerCredentials;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Where the two ends of a {@link Link} are, and who is at the far one. */
public final class SocketAddresses {
    /**
     * A TLS client whose socket an older process keeps, and whose plain bytes come by way of that process.
     *
     * @param by the name under which that process listens
     * @param tls the protocol and the cipher
     */
    public record Relayed(String by, InetSocketAddress remote, InetSocketAddress local, String tls) {}

    private final Channel channel;
    private long connectNanos;
    private volatile @Nullable Relayed relayed;

    SocketAddresses(Channel channel) {
        this.channel = channel;
    }

    /** How long an outgoing connection took to make, which is one round trip or a little more. */
    public long connectNanos() {
        return connectNanos;
    }

    void connectedIn(long nanos) {
        // The kernel's own figure leaves out how long the loop took to notice.
        connectNanos = channel instanceof EpollSocketChannel epoll
                ? TimeUnit.MICROSECONDS.toNanos(epoll.tcpInfo().rtt())
                : nanos;
    }

    /** From now on the link stands for that client's. */
    public void standFor(Relayed client) {
        relayed = client;
    }

    public @Nullable Relayed relayed() {
        return relayed;
    }

    public SocketAddress remoteAddress() {
        Relayed client = relayed;
        return client == null ? channel.remoteAddress() : client.remote;
    }

    public SocketAddress localAddress() {
        Relayed client = relayed;
        return client == null ? channel.localAddress() : client.local;
    }

    /** The number of the system user at the other end of a Unix socket, or -1. */
    public int peerUid() {
        PeerCredentials peer = SocketTypes.peer(channel);
        return peer == null ? -1 : peer.uid();
    }

    /** The process at the other end of a Unix socket, or 0. */
    public int peerPid() {
        PeerCredentials peer = SocketTypes.peer(channel);
        return peer == null || relayed != null ? 0 : peer.pid();
    }

    public boolean isUnix() {
        return relayed == null && !(channel instanceof SocketChannel);
    }

    /** As operators see it. */
    public static String host(@Nullable SocketAddress address) {
        if (!(address instanceof InetSocketAddress inet)) {
            return "unix";
        }
        InetAddress resolved = inet.getAddress();
        return resolved == null ? inet.getHostString() : NetUtil.toAddressString(resolved);
    }

    /** Zero for a Unix socket. */
    public static int port(@Nullable SocketAddress address) {
        return address instanceof InetSocketAddress inet ? inet.getPort() : 0;
    }

    public static String withPort(@Nullable SocketAddress address) {
        return address instanceof InetSocketAddress inet
                ? NetUtil.toSocketAddressString(host(inet), inet.getPort())
                : "unix";
    }
}
