package dev.headroom.planner.model;

import java.util.List;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.stream.Stream;

/** What one instance of an application opens, and what it does with its connections. */
public record Usage(List<Processes> processes, List<Feature> features, List<Timeout> acquire, List<Timeout> request) {
    /** What a pooler in transaction mode may be unable to carry. */
    public enum Need {
        PREPARED_STATEMENTS,
        SESSION,
        /** A session at times, as while migrations run, or for all that is known. */
        PERHAPS
    }

    /**
     * Something that the application asks of its connections.
     *
     * @param avoid how the application can do without it
     */
    public record Feature(Need need, int database, String what, String avoid) {}

    public static Usage of(Processes processes) {
        return new Usage(List.of(processes), List.of(), List.of(), List.of());
    }

    /** For a program of which nothing is known but that it runs. */
    public static Usage unknown(String name, String what) {
        return ofOnePool(Figure.atLeast(0, new Unknown(what, "--pool " + name + "=N")));
    }

    public static Usage ofOnePool(Figure size) {
        return of(new Processes(
                "", Figure.of(1, "default, unless --processes is given"), List.of(Pool.ofSize("", 0, size))));
    }

    public static Usage together(List<Usage> all) {
        return new Usage(
                all.stream().flatMap(usage -> usage.processes.stream()).toList(),
                all.stream().flatMap(usage -> usage.features.stream()).toList(),
                all.stream().flatMap(usage -> usage.acquire.stream()).toList(),
                all.stream().flatMap(usage -> usage.request.stream()).toList());
    }

    public Usage withProcesses(List<Processes> others) {
        return new Usage(others, features, acquire, request);
    }

    public Usage withRequestTimeout(Timeout timeout) {
        return new Usage(
                processes,
                features,
                acquire,
                Stream.concat(request.stream(), Stream.of(timeout)).toList());
    }

    public Figure total(Function<Pool, Figure> measure, IntPredicate databases) {
        return Figure.sum(processes.stream().map(group -> group.total(measure, databases)));
    }

    public Figure demand() {
        return total(Pool::demand, database -> true);
    }

    public Stream<Pool> pools() {
        return processes.stream().flatMap(group -> group.pools().stream());
    }
}
