package dev.headroom.proxy.rig;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpResponseEncoder;
import io.netty.util.ResourceLeakDetector;
import io.netty.util.ResourceLeakTracker;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Netty's leak detector, with a list of the buffers that are not released yet, so that a leak shows without a garbage
 * collection. The pom installs it.
 */
public final class Buffers<T> extends ResourceLeakDetector<T> {
    private static final Map<ResourceLeakTracker<?>, Object> LIVE = new ConcurrentHashMap<>();

    public Buffers(Class<?> type, int samplingInterval) {
        super(type, samplingInterval);
    }

    public Buffers(Class<?> type, int samplingInterval, long unusedLimit) {
        this(type, samplingInterval);
    }

    /** Follows every buffer that is allocated from now on. */
    static void watch() {
        // Loading this class allocates constants, which are never released.
        new HttpResponseEncoder();
        LIVE.clear();
        setLevel(Level.PARANOID);
    }

    static void stopWatching() {
        setLevel(Level.SIMPLE);
    }

    /** Where each live buffer was allocated. */
    public static List<String> live() {
        return LIVE.keySet().stream().map(Object::toString).toList();
    }

    public static long liveBytes() {
        return LIVE.values().stream()
                .mapToLong(resource -> resource instanceof ByteBuf buffer ? buffer.capacity() : 0)
                .sum();
    }

    @Override
    public ResourceLeakTracker<T> track(T resource) {
        ResourceLeakTracker<T> tracker = super.track(resource);
        if (getLevel() != Level.PARANOID || tracker == null) {
            return tracker;
        }
        LIVE.put(tracker, resource);
        return new ResourceLeakTracker<>() {
            @Override
            public void record() {}

            @Override
            public void record(Object hint) {}

            @Override
            public boolean close(T released) {
                LIVE.remove(tracker);
                return tracker.close(released);
            }
        };
    }
}
