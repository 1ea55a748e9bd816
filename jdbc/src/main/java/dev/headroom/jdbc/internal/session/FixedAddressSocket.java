package dev.headroom.jdbc.internal.session;

import dev.headroom.core.failover.NetworkTimeouts;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.util.concurrent.atomic.AtomicReference;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;

/** Goes to its connection's peer, whatever the host's name stands for by now, and does not put up with a long silence. */
class FixedAddressSocket extends Socket {
    private final AtomicReference<@Nullable InetSocketAddress> peer;

    /** If there is no peer yet, the address that this reaches becomes it. */
    FixedAddressSocket(AtomicReference<@Nullable InetSocketAddress> peer) {
        this.peer = peer;
    }

    @Override
    public void connect(SocketAddress asked, int millis) throws IOException {
        if (asked instanceof InetSocketAddress inet && inet.isUnresolved()) {
            // It is for a SOCKS proxy to resolve, or is unknown.
            super.connect(asked, millis);
            return;
        }
        InetSocketAddress known = peer.get();
        int patience = (int) NetworkTimeouts.CONNECTING.toMillis();
        super.connect(known != null ? known : asked, millis == 0 ? patience : Math.min(millis, patience));
        peer.set((InetSocketAddress) getRemoteSocketAddress());
    }

    /** The system's own times add up to hours. */
    @Override
    public void setKeepAlive(boolean on) throws SocketException {
        super.setKeepAlive(on);
        if (on && supportedOptions().contains(ExtendedSocketOptions.TCP_KEEPIDLE)) {
            try {
                setOption(ExtendedSocketOptions.TCP_KEEPIDLE, (int) NetworkTimeouts.IDLE.toSeconds());
                setOption(ExtendedSocketOptions.TCP_KEEPINTERVAL, (int) NetworkTimeouts.INTERVAL.toSeconds());
                setOption(ExtendedSocketOptions.TCP_KEEPCOUNT, NetworkTimeouts.PROBES);
            } catch (IOException e) {
                throw (SocketException) new SocketException("cannot set the times of keepalive").initCause(e);
            }
        }
    }
}
