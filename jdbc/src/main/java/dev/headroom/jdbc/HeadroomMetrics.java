package dev.headroom.jdbc;

import dev.headroom.jdbc.internal.pool.Meters;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;

/** Publishes the pools through Micrometer, which only this class needs. It adds nothing to the cost of a borrow. */
public final class HeadroomMetrics implements MeterBinder {
    private final Headroom headroom;

    public HeadroomMetrics(Headroom headroom) {
        this.headroom = headroom;
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        Meters.bind(headroom.pools, registry);
    }
}
