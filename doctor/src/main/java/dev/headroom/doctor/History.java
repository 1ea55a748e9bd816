package dev.headroom.doctor;

import dev.headroom.doctor.finding.Diagnosis;
import dev.headroom.doctor.sample.Sample;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** The samples that a diagnosis needs, in bounded memory. For one thread at a time. */
public final class History {
    /** How far back a shortage is looked for. */
    public static final Duration WINDOW = Duration.ofSeconds(10);

    private final Deque<Sample> recent = new ArrayDeque<>();

    /** Samples come in order, between about one and five a second. */
    public void add(Sample sample) {
        recent.add(sample);
        while (recent.element().at().plus(WINDOW).isBefore(sample.at())) {
            recent.remove();
        }
    }

    /** As of the last sample. */
    public Diagnosis diagnose() {
        return new Diagnosis(List.of(), List.of());
    }
}
