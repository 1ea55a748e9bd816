package dev.headroom.core.metrics;

import static dev.headroom.core.metrics.Metric.gauge;

import dev.headroom.core.fleet.FleetStatus;
import java.util.List;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** The metrics of an instance that has a fleet budget. */
public final class FleetMetrics {
    private record Figure(Metric metric, ToIntFunction<FleetStatus> value) {}

    private static final Metric STATE = gauge(
            "fleet.state",
            "1 for this instance's state in the fleet: serving, waiting, no_room or unreachable.",
            "state");
    private static final List<Figure> FIGURES = List.of(
            new Figure(gauge("fleet.budget", "Connections that all instances may hold together."), FleetStatus::budget),
            new Figure(
                    gauge("fleet.connections", "Connections that count against the budget, from all instances."),
                    FleetStatus::connections),
            new Figure(
                    gauge("fleet.strays", "Connections of the fleet's roles that belong to no instance."),
                    FleetStatus::strays),
            new Figure(
                    gauge("fleet.places", "The part of the budget that the instances share for requests."),
                    FleetStatus::work),
            new Figure(
                    gauge("fleet.demand", "Connections that the instances' recent peaks add up to."),
                    FleetStatus::wanted),
            new Figure(gauge("fleet.instances", "Instances in the fleet."), FleetStatus::instances),
            new Figure(gauge("fleet.share", "Connections that this instance's pools may hold."), FleetStatus::share));

    private FleetMetrics() {}

    /** The status is null while the server cannot be reached. */
    public static void read(@Nullable FleetStatus fleetStatus, Sink sink) {
        for (FleetStatus.State state : FleetStatus.State.values()) {
            sink.count(STATE, fleetStatus != null && fleetStatus.state() == state ? 1 : 0, state);
        }
        sink.count(STATE, fleetStatus == null ? 1 : 0, "unreachable");
        for (Figure figure : FIGURES) {
            sink.number(figure.metric, fleetStatus == null ? Double.NaN : figure.value.applyAsInt(fleetStatus));
        }
    }
}
