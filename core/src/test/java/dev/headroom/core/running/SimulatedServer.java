package dev.headroom.core.running;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;

/** A clock, and a server whose cores are shared evenly among all that compute. */
final class SimulatedServer {
    private record Event(double at, long order, Runnable action) {}

    private record Backend(boolean computing, long since) {}

    private static final Comparator<Event> EARLIEST =
            Comparator.comparingDouble(Event::at).thenComparingLong(Event::order);

    private final int cores;
    private final double crowding;
    private final PriorityQueue<Event> timers = new PriorityQueue<>(EARLIEST);

    /** By the amount of work at which each ends. */
    private final PriorityQueue<Event> computing = new PriorityQueue<>(EARLIEST);

    private final Map<Integer, Backend> processes = new HashMap<>();
    private double time;
    private double work;
    private long events;
    private int pids;

    /** Crowding is the share of the cores that is lost each time that the computing processes double, past four for each core. */
    SimulatedServer(int cores, double crowding) {
        this.cores = cores;
        this.crowding = crowding;
    }

    long now() {
        return (long) time;
    }

    int newPid() {
        return ++pids;
    }

    void after(long nanos, Runnable action) {
        timers.add(new Event(time + nanos, events++, action));
    }

    void compute(int pid, long nanos, Runnable then) {
        computing.add(new Event(work + nanos, events++, running(pid, true, then)));
    }

    void sleep(int pid, long nanos, Runnable then) {
        after(nanos, running(pid, false, then));
    }

    private Runnable running(int pid, boolean onProcessor, Runnable then) {
        processes.put(pid, new Backend(onProcessor, now()));
        return () -> {
            processes.remove(pid);
            then.run();
        };
    }

    /** The rows of {@link WaitEvents#QUERY}. */
    List<List<String>> waitEvents() {
        List<List<String>> rows = new ArrayList<>();
        processes.forEach((pid, process) ->
                rows.add(List.of("" + pid, "" + process.computing, "" + (now() - process.since > 5_000_000))));
        return rows;
    }

    void runFor(double seconds) {
        double end = time + seconds * 1e9;
        while (time < end) {
            double perCore = (double) computing.size() / cores;
            double speed = Math.min(1, 1 / perCore) / (1 + crowding * Math.max(0, Math.log(perCore / 4) / Math.log(2)));
            double finish =
                    computing.isEmpty() ? Double.MAX_VALUE : time + Math.max(0, computing.peek().at - work) / speed;
            double timer = timers.isEmpty() ? Double.MAX_VALUE : timers.peek().at;
            double next = Math.min(end, Math.min(finish, timer));
            work += (next - time) * speed;
            time = next;
            if (next == timer) {
                timers.remove().action.run();
            } else if (next == finish) {
                computing.remove().action.run();
            }
        }
    }
}
