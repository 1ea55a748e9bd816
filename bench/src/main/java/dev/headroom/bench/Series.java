package dev.headroom.bench;

import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** One contender's runs of one thing. Its first failure ends it and voids its figures: survivors would flatter it. */
final class Series<T> {
    interface Run<T> {
        T run(int seconds) throws IOException, SQLException, InterruptedException;
    }

    private final String subject;
    private final Contender contender;
    private final Run<T> run;
    private final List<T> results = new ArrayList<>();
    private @Nullable String failure;

    Series(String subject, Contender contender, Run<T> run) {
        this.subject = subject;
        this.contender = contender;
        this.run = run;
    }

    /** Warms each up, then measures them in turn. */
    static void compare(List<? extends Series<?>> all, Options options) throws InterruptedException {
        for (Series<?> series : all) {
            series.warmUp(options);
        }
        interleave(all, options.pairs, options.seconds);
    }

    /** Only Headroom has code to compile. The others just need their backends open and their caches filled. */
    void warmUp(Options options) throws InterruptedException {
        warmUp(contender == Contender.HEADROOM ? options.warmupSeconds : options.trialSeconds);
    }

    /**
     * Divides one warm-up among loads that share a Headroom process. Each first runs for a second, because a path that
     * the JIT meets late makes it discard what it has compiled.
     */
    static void warmUpTogether(List<? extends Series<?>> all, Options options) throws InterruptedException {
        if (all.size() > 1) {
            for (Series<?> series : all) {
                series.warmUp(1);
            }
        }
        for (Series<?> series : all) {
            series.warmUp((options.warmupSeconds + all.size() - 1) / all.size());
        }
    }

    private void warmUp(int seconds) throws InterruptedException {
        attempt("warm-up", seconds);
        results.clear();
    }

    /** Every other round runs backwards, so that a machine which drifts favours nobody. */
    static void interleave(List<? extends Series<?>> all, int rounds, int seconds) throws InterruptedException {
        for (int round = 0; round < rounds; round++) {
            for (int i = 0; i < all.size(); i++) {
                Series<?> series = all.get(round % 2 == 0 ? i : all.size() - 1 - i);
                series.attempt("run " + (round + 1), seconds);
            }
        }
    }

    private void attempt(String stage, int seconds) throws InterruptedException {
        if (failure != null) {
            return;
        }
        try {
            T result = run.run(seconds);
            results.add(result);
            System.err.println(this + ", " + stage + ": " + result);
        } catch (IOException | SQLException e) {
            if (Child.isJvmExiting()) {
                throw new InterruptedException("interrupted");
            }
            results.clear();
            failure = String.valueOf(e.getMessage()).strip().replaceAll("\\s+", " ");
            System.err.println(this + ", " + stage + ": " + failure);
        }
    }

    Contender contender() {
        return contender;
    }

    Optional<String> failure() {
        return Optional.ofNullable(failure);
    }

    List<T> results() {
        return List.copyOf(results);
    }

    double[] values(ToDoubleFunction<T> figure) {
        return results.stream().mapToDouble(figure).toArray();
    }

    double median(ToDoubleFunction<T> figure) {
        return Statistics.median(values(figure));
    }

    String cell(ToDoubleFunction<T> figure) {
        return cell(median(figure));
    }

    String cell(double figure) {
        return failure != null ? "failed" : Table.number(figure);
    }

    @Override
    public String toString() {
        return subject + ", " + contender;
    }
}
