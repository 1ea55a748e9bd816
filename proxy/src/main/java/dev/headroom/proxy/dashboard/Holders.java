package dev.headroom.proxy.dashboard;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingDouble;

import dev.headroom.doctor.sample.Holder;
import dev.headroom.proxy.relay.survey.HoldView;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Who has backends. Clients that are alike make one row, so that a busy application does not crowd the others out.
 *
 * @param longest the rows whose hold is oldest
 * @param connections of all holders, in these rows or not
 */
record Holders(List<Row> longest, int connections) {
    static final int MOST_ROWS = 15;

    /** The role is the one that the client logged in as. */
    record Who(String tenant, String role, String application, String address, Holder.State state, List<String> pins) {
        static Who of(HoldView holding) {
            Holder holder = holding.holder();
            return new Who(
                    holding.tenant().database(),
                    holding.user(),
                    holder.application(),
                    holding.address(),
                    holder.state(),
                    holder.pins());
        }
    }

    /** The process id and the times are those of its oldest hold. */
    record Row(Who who, int connections, int pid, double heldMillis, long stateMillis) {
        static Row of(Map.Entry<Who, List<HoldView>> alike) {
            HoldView oldest = Collections.max(alike.getValue(), comparing(HoldView::held));
            return new Row(
                    alike.getKey(),
                    alike.getValue().size(),
                    oldest.holder().pid(),
                    (double) oldest.held().toNanos() / 1e6,
                    oldest.holder().duration().toMillis());
        }
    }

    static Holders of(List<HoldView> all) {
        return new Holders(
                all.stream().collect(Collectors.groupingBy(Who::of)).entrySet().stream()
                        .map(Row::of)
                        .sorted(comparingDouble(Row::heldMillis).reversed())
                        .limit(MOST_ROWS)
                        .toList(),
                all.size());
    }
}
