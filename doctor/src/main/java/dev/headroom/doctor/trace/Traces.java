package dev.headroom.doctor.trace;

import dev.headroom.doctor.finding.Trend;
import dev.headroom.doctor.finding.Trend.Part;
import java.io.IOException;
import java.io.Reader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Adds up, for each service, how much of its requests' time had a checkout under way. Checkouts that nest or overlap
 * count once, and those outside any request not at all. That takes a trace's spans together, so the latest traces
 * are kept open. Exporters write spans as they end, which keeps a trace's close to each other.
 */
public final class Traces {
    private static final int MOST_OPEN = 100_000;
    private static final int SLICES = 24;
    private static final long NANOS_PER_SECOND = 1_000_000_000;

    /**
     * What the files came to.
     *
     * @param services those that have checkout spans within requests, the worst first
     * @param cutShort the files that end within a document
     * @param silenceIsHealthy whether a lack of checkout spans means that nobody waited
     */
    public record Summary(List<Checkout> services, long requests, List<String> cutShort, boolean silenceIsHealthy) {}

    private record Interval(long start, long end) {}

    private record Key(Service service, String traceId) {}

    private record Open(List<Interval> requests, List<Interval> checkouts) {}

    private static final class Service {
        final TreeMap<Long, Part> bySecond = new TreeMap<>();

        @Nullable
        Instrumentation library;

        long longestNanos;
        boolean checkedOutInRequest;
    }

    private final Set<String> named;
    private final Map<String, Service> services = new HashMap<>();
    private final Map<Key, Open> open = new LinkedHashMap<>(16, 0.75f, true);
    private final List<String> cutShort = new ArrayList<>();

    /** {@code named} are the names of further checkout spans. */
    public Traces(Set<String> named) {
        this.named = named;
    }

    /** Throws {@link dev.headroom.core.settings.SettingsException} if it is not OTLP JSON. */
    public void read(String file, Reader text) throws IOException {
        if (!OtlpFile.read(file, text, this::add)) {
            cutShort.add(file);
        }
    }

    private void add(String serviceName, String scope, Span span) {
        Instrumentation library = Instrumentation.of(scope, span.name(), named);
        if (library == null && !span.entry()) {
            return;
        }
        Service service = services.computeIfAbsent(serviceName, name -> new Service());
        Open trace = open.computeIfAbsent(
                new Key(service, span.traceId()), key -> new Open(new ArrayList<>(1), new ArrayList<>(1)));
        (library == null ? trace.requests : trace.checkouts).add(new Interval(span.start(), span.end()));
        // The most specific comes first: Headroom's span lies within that of the DataSource.
        if (library != null && (service.library == null || library.compareTo(service.library) < 0)) {
            service.library = library;
        }
        if (open.size() > MOST_OPEN) {
            Map.Entry<Key, Open> eldest = open.entrySet().iterator().next();
            settle(eldest.getKey(), eldest.getValue());
            open.remove(eldest.getKey());
        }
    }

    private static void settle(Key key, Open trace) {
        Service service = key.service;
        List<Interval> checkouts = merged(trace.checkouts);
        int first = 0;
        for (Interval request : merged(trace.requests)) {
            while (first < checkouts.size() && checkouts.get(first).end < request.start) {
                first++;
            }
            long waited = 0;
            for (int i = first; i < checkouts.size() && checkouts.get(i).start <= request.end; i++) {
                waited += Math.min(request.end, checkouts.get(i).end) - Math.max(request.start, checkouts.get(i).start);
                service.checkedOutInRequest = true;
            }
            service.longestNanos = Math.max(service.longestNanos, waited);
            Part part = new Part(1, waited / 1000, (request.end - request.start - waited) / 1000);
            service.bySecond.merge(request.start / NANOS_PER_SECOND, part, Part::plus);
        }
    }

    private static List<Interval> merged(List<Interval> intervals) {
        intervals.sort(Comparator.comparingLong(Interval::start));
        List<Interval> merged = new ArrayList<>();
        for (Interval next : intervals) {
            int last = merged.size() - 1;
            if (last >= 0 && next.start < merged.get(last).end) {
                merged.set(last, new Interval(merged.get(last).start, Math.max(merged.get(last).end, next.end)));
            } else {
                merged.add(next);
            }
        }
        return merged;
    }

    public Summary finish() {
        open.forEach(Traces::settle);
        open.clear();
        List<Checkout> checkouts = new ArrayList<>();
        long requests = 0;
        for (Map.Entry<String, Service> entry : services.entrySet()) {
            Service service = entry.getValue();
            Part whole = service.bySecond.values().stream().reduce(Part.NONE, Part::plus);
            requests += whole.requests();
            if (service.library != null && service.checkedOutInRequest) {
                long seconds = service.bySecond.lastKey() - service.bySecond.firstKey() + 1;
                List<Part> thirds = slices(service.bySecond, seconds, 3);
                checkouts.add(new Checkout(
                        entry.getKey(),
                        service.library,
                        whole,
                        Duration.ofNanos(service.longestNanos),
                        new Trend(Duration.ofSeconds(seconds), thirds.get(0), thirds.get(1), thirds.get(2)),
                        slices(service.bySecond, seconds, (int) Math.min(SLICES, seconds))));
            }
        }
        checkouts.sort(
                Comparator.comparingDouble((Checkout each) -> -each.whole().share())
                        .thenComparing(Checkout::service));
        boolean silenceIsHealthy = requests > 0 && named.contains(Instrumentation.HEADROOM_SPAN);
        return new Summary(checkouts, requests, List.copyOf(cutShort), silenceIsHealthy);
    }

    private static List<Part> slices(SortedMap<Long, Part> bySecond, long seconds, int count) {
        List<Part> slices = new ArrayList<>(Collections.nCopies(count, Part.NONE));
        bySecond.forEach((second, part) -> {
            int index = (int) ((second - bySecond.firstKey()) * count / seconds);
            slices.set(index, slices.get(index).plus(part));
        });
        return slices;
    }
}
