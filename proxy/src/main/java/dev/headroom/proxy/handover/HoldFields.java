package dev.headroom.proxy.handover;

import dev.headroom.core.queries.QueryFilter;
import dev.headroom.core.queries.Throttle;
import dev.headroom.proxy.admin.OperatorHolds;

/** The layout of {@link OperatorHolds}. Each writer stands beside its reader. */
final class HoldFields {
    private HoldFields() {}

    static void write(Fields out, OperatorHolds holds) {
        out.put(holds.allPaused())
                .put(holds.paused())
                .put(holds.killedTogether())
                .put(holds.disabled());
        out.put(holds.throttles(), HoldFields::writeThrottle).put(holds.unthrottled());
    }

    static OperatorHolds read(Fields in) {
        return new OperatorHolds(in.flag(), in.set(), in.set(), in.set(), in.list(HoldFields::readThrottle), in.set());
    }

    private static void writeThrottle(Fields out, Throttle throttle) {
        QueryFilter filter = throttle.filter();
        out.put(throttle.name())
                .put(filter.tags())
                .putOptional(filter.query(), Fields::put)
                .putOptional(filter.application(), Fields::put)
                .putOptional(filter.user(), Fields::put)
                .putOptional(filter.database(), Fields::put)
                .put(throttle.maxConnections())
                .put(throttle.dryRun());
    }

    private static Throttle readThrottle(Fields in) {
        return new Throttle(
                in.text(),
                new QueryFilter(
                        in.list(Fields::text),
                        in.optional(from -> from.number()),
                        in.optional(Fields::text),
                        in.optional(Fields::text),
                        in.optional(Fields::text)),
                in.number(Integer.MAX_VALUE),
                in.flag());
    }
}
