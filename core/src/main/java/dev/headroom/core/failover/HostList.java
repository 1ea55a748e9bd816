package dev.headroom.core.failover;

import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The hosts that may serve a database.
 *
 * @param spread whether new connections take all hosts that suit in turn, or stay with one until it fails
 */
public record HostList(List<Host> hosts, TargetSessionAttrs wanted, boolean spread) {
    /** Unless a URL says what it wants, several hosts stand for their primary, and one host for itself. */
    public static HostList ofUrl(List<Host> hosts, @Nullable TargetSessionAttrs stated, boolean spread) {
        return new HostList(
                hosts,
                stated != null ? stated : hosts.size() > 1 ? TargetSessionAttrs.PRIMARY : TargetSessionAttrs.ANY,
                spread);
    }

    /** Whether a URL would have to say what is wanted. */
    public boolean hasOwnWish() {
        return wanted != ofUrl(hosts, null, spread).wanted;
    }

    /** Whether its primary is sought, so that the others may be replicas. */
    public boolean seeksPrimary() {
        return wanted == TargetSessionAttrs.PRIMARY || wanted == TargetSessionAttrs.READ_WRITE;
    }

    /** With commas between them. */
    public String names() {
        return hosts.stream().map(Host::name).collect(Collectors.joining(","));
    }

    public int firstPort() {
        return hosts.get(0).port();
    }

    @Override
    public String toString() {
        return hosts.stream().map(Host::toString).collect(Collectors.joining(","));
    }
}
