package dev.headroom.proxy.dashboard;

import static java.util.Comparator.comparing;

import dev.headroom.doctor.sample.Holder;
import dev.headroom.proxy.relay.Holding;
import java.util.List;

/** The clients that have had their backends for longest, and how many have one. */
record Holders(List<Row> longest, int count) {
    static final int MOST_SHOWN = 15;

    /** The role is the one that the client logged in as. */
    record Row(
            String tenant,
            String role,
            String application,
            String address,
            int pid,
            double heldMillis,
            Holder.State state,
            long stateMillis,
            List<String> pins) {}

    static Holders longestOf(List<Holding> all) {
        return new Holders(
                all.stream()
                        .sorted(comparing(Holding::held).reversed())
                        .limit(MOST_SHOWN)
                        .map(Holders::row)
                        .toList(),
                all.size());
    }

    private static Row row(Holding holding) {
        Holder holder = holding.holder();
        return new Row(
                holding.tenant().database(),
                holding.user(),
                holder.application(),
                holding.address(),
                holder.pid(),
                (double) holding.held().toNanos() / 1e6,
                holder.state(),
                holder.duration().toMillis(),
                holder.pins());
    }
}
