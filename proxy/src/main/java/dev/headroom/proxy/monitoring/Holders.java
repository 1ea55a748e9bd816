package dev.headroom.proxy.monitoring;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingDouble;

import dev.headroom.core.queries.Tags;
import dev.headroom.doctor.finding.Wording;
import dev.headroom.doctor.sample.HeldBackend;
import dev.headroom.proxy.session.HoldView;
import dev.headroom.proxy.session.StatementView;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Who has backends. Clients that are alike make one row, so that a busy application does not crowd the others out.
 *
 * @param longest the rows whose hold is oldest
 * @param connections of all holders, in these rows or not
 */
record Holders(List<Row> longest, int connections) {
    static final int MOST_ROWS = 15;
    static final int MOST_IN_A_ROW = 50;
    private static final int LONGEST_TEXT = 160;

    /** The role is the one that the client logged in as, and the tags are those that name its endpoint. */
    record Who(
            String tenant,
            String role,
            String application,
            String address,
            HeldBackend.State state,
            List<String> pins,
            List<String> tags) {
        static Who of(HoldView hold) {
            HeldBackend holder = hold.holder();
            StatementView statement = hold.statement();
            return new Who(
                    hold.tenant().database(),
                    hold.user(),
                    holder.application(),
                    hold.address(),
                    holder.state(),
                    holder.pins(),
                    statement == null
                            ? List.of()
                            : Tags.ofEndpoint(statement.tags().pairs()));
        }
    }

    /** @param query the text of its statement, or null */
    record Hold(
            int pid,
            double heldMillis,
            long stateMillis,
            @Nullable String query) {
        static Hold of(HoldView view) {
            StatementView statement = view.statement();
            return new Hold(
                    view.holder().pid(),
                    (double) view.held().toNanos() / 1e6,
                    view.holder().duration().toMillis(),
                    statement == null ? null : Wording.shorten(statement.query().text(), LONGEST_TEXT));
        }
    }

    /** @param holds the oldest of its {@code connections}, oldest first */
    record Row(Who who, int connections, List<Hold> holds) {
        static Row of(Map.Entry<Who, List<HoldView>> alike) {
            return new Row(
                    alike.getKey(),
                    alike.getValue().size(),
                    alike.getValue().stream()
                            .sorted(comparing(HoldView::held).reversed())
                            .limit(MOST_IN_A_ROW)
                            .map(Hold::of)
                            .toList());
        }
    }

    static Holders of(List<HoldView> all) {
        return new Holders(
                all.stream().collect(Collectors.groupingBy(Who::of)).entrySet().stream()
                        .map(Row::of)
                        .sorted(comparingDouble((Row row) -> row.holds.get(0).heldMillis)
                                .reversed())
                        .limit(MOST_ROWS)
                        .toList(),
                all.size());
    }
}
