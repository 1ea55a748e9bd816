package dev.headroom.planner.model;

/** How many dynos, pods, containers or hosts run a workload. */
public record Instances(Phase phase, Figure steady, Figure peak, Rollout rollout) {
    public enum Phase {
        SERVICE,
        /** Runs once, beside the old fleet, before it is replaced. */
        RELEASE,
        /** May run at any time, so it counts from the peak on. */
        SCHEDULED
    }

    public static Instances of(Figure count, Rollout rollout) {
        return new Instances(Phase.SERVICE, count, count, rollout);
    }

    public static Instances task(Phase phase, Figure count) {
        return new Instances(phase, count, count, Rollout.of(Rollout.Kind.RECREATE, ""));
    }

    public static Figure unknown(String name, String what) {
        return Figure.atLeast(1, new Unknown(what, "--scale " + name + "=N"));
    }

    public Instances scaled(Figure least, Figure most) {
        return new Instances(phase, least, most, rollout);
    }

    public Instances replacedBy(Rollout other) {
        return new Instances(phase, steady, peak, other);
    }

    public Figure in(Scenario scenario) {
        return switch (phase) {
            case RELEASE -> scenario == Scenario.RELEASE ? peak : Figure.ZERO;
            case SCHEDULED -> scenario == Scenario.STEADY ? Figure.ZERO : peak;
            case SERVICE ->
                switch (scenario) {
                    case STEADY -> steady;
                    case AUTOSCALED, RELEASE -> peak;
                    case OVERLAP -> rollout.overlap(peak);
                    case BOUND -> rollout.bound(peak);
                };
        };
    }
}
