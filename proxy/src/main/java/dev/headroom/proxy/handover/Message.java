package dev.headroom.proxy.handover;

import dev.headroom.proxy.admin.OperatorHolds;
import dev.headroom.proxy.io.SocketAddresses;
import dev.headroom.proxy.pool.Destination;
import dev.headroom.proxy.session.SessionSnapshot;
import dev.headroom.wire.auth.Secret;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What two processes say to each other. A change to any of these, or to what a value in a {@link SessionSnapshot} means,
 * needs the next {@link #VERSION}. {@link Hello} and {@link Refused} never change, so that any two can find that out.
 */
public sealed interface Message {
    int VERSION = 1;

    /** A new process asks the running one for its sockets. It listens under this name. */
    record Hello(int version, String name) implements Message {}

    /** If it is busy, another process is taking over, and the one that asked must not start at all. */
    record Refused(String reason, boolean busy) implements Message {}

    /** Comes with the descriptor of a listening socket. */
    record Listener(String name) implements Message {}

    /**
     * Follows the listeners.
     *
     * @param older the names of still older processes that have clients left
     * @param samples a client of each database and user that is in use, to rehearse with
     * @param clients how many the sender has, which with its backends says how long to rehearse
     */
    record Welcome(List<String> older, List<Client> samples, int clients, int backends) implements Message {}

    /** Answers {@link Signal#READY}, and so includes what an operator did during the rehearsal. */
    record Holds(OperatorHolds holds) implements Message {}

    /** The new process is ready for clients. A timeout of zero is none. */
    record Take(String name, long pid, Set<String> listeners, long timeoutMillis) implements Message {}

    /**
     * Comes with the descriptor of a client's socket, which the receiver must not touch before {@link Go}.
     *
     * @param cancelKey raw
     * @param relayed null unless it has TLS
     * @param marker the channel of the notification that divides those of the two processes
     */
    record Client(
            String database,
            String user,
            String applicationName,
            String cancelKey,
            Destination.Vouching vouching,
            List<Secret.Exported> secrets,
            Carrier carrier,
            SocketAddresses.@Nullable Relayed relayed,
            String marker,
            SessionSnapshot session)
            implements Message {
        @Override
        public String toString() {
            return "a client";
        }
    }

    /** What a client's bytes go by. */
    enum Carrier {
        TCP_SOCKET,
        UNIX_SOCKET,
        /** The connection on which it was offered, since the sender keeps its socket. */
        THIS_CONNECTION
    }

    /** The client's database or user does not exist in the new configuration. */
    record Dismiss(String sqlState, String message) implements Message {}

    /** The sender has let go of the client, after reading this input and before writing this output. Both are raw. */
    record Go(String input, String output) implements Message {
        @Override
        public String toString() {
            return "go";
        }
    }

    /** A cancel request for a client that may still be the receiver's. The key is raw. */
    record Cancel(String key) implements Message {}

    enum Signal implements Message {
        /** Answers a {@link Take}, a {@link Client} or a {@link Cancel}. Hanging up is the other answer. */
        YES,
        /** The newer process has rehearsed, and is about to accept clients. */
        READY,
        /** The clients that the sender relays are to be closed between transactions. */
        DRAIN_RELAYED,
        /** The newer process has been told to stop, so the receiver stops too. */
        STOPPING
    }
}
