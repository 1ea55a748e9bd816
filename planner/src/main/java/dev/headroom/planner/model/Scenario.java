package dev.headroom.planner.model;

/** The moments at which a fleet is counted, in the order in which it grows. */
public enum Scenario {
    STEADY("steady"),
    AUTOSCALED("autoscaled"),
    RELEASE("release phase"),
    OVERLAP("deploy overlap"),
    /** Old pods that are slow to stop, beside all the new ones. */
    BOUND("deploy bound");

    private final String label;

    Scenario(String label) {
        this.label = label;
    }

    @Override
    public String toString() {
        return label;
    }
}
