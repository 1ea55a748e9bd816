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
            series.attempt("warm-up", options.warmupSeconds);
            series.results.clear();
        }
        interleave(all, options.pairs, options.seconds);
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

    double[] values(ToDoubleFunction<T> figure) {
        return results.stream().mapToDouble(figure).toArray();
    }

    double median(ToDoubleFunction<T> figure) {
        return Statistics.median(values(figure));
    }

    String cell(ToDoubleFunction<T> figure) {
        return failure != null ? "failed" : Table.number(median(figure));
    }

    @Override
    public String toString() {
        return subject + ", " + contender;
    }
}
