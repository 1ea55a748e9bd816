package dev.headroom.jdbc;

import dev.headroom.jdbc.internal.metrics.Meters;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.ArrayList;
import java.util.List;

/** Publishes the pools through Micrometer, which only this class needs. It adds nothing to the cost of a borrow. */
public final class HeadroomMetrics implements MeterBinder, AutoCloseable {
    private final Headroom headroom;
    private final List<Runnable> unbinding = new ArrayList<>();

    public HeadroomMetrics(Headroom headroom) {
        this.headroom = headroom;
    }

    @Override
    public synchronized void bindTo(MeterRegistry registry) {
        unbinding.add(Meters.bind(headroom.pools, registry));
    }

    /** Takes the meters out of their registries. */
    @Override
    public synchronized void close() {
        unbinding.forEach(Runnable::run);
        unbinding.clear();
    }
}
