package dev.headroom.cli.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.headroom.cli.os.Signal;
import dev.headroom.cli.os.Signals;
import dev.headroom.core.report.Page;
import dev.headroom.core.settings.Excerpt;
import dev.headroom.core.settings.TextFile;
import dev.headroom.doctor.Examination;
import dev.headroom.doctor.Outcome;
import dev.headroom.doctor.finding.Diagnosis;
import dev.headroom.doctor.report.JsonReport;
import dev.headroom.doctor.report.TextReport;
import dev.headroom.doctor.report.Ticker;
import dev.headroom.doctor.rules.TraceRules;
import dev.headroom.doctor.trace.Checkout;
import dev.headroom.doctor.trace.Traces;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.logging.Level;
import java.util.logging.Logger;

/** One run of {@code headroom doctor}. */
public final class Consultation {
    /** The driver warns of a console's version. A logger that nothing refers to loses its level. */
    private static final Logger DRIVER_LOG = Logger.getLogger("org.postgresql");

    private Consultation() {}

    /** Returns the exit code. */
    public static int run(Request request, boolean json, boolean colour, PrintWriter out, PrintWriter err) {
        DRIVER_LOG.setLevel(Level.OFF);
        Diagnosis traced = new Diagnosis(List.of(), List.of());
        List<Checkout> checkouts = List.of();
        if (!request.files().isEmpty()) {
            Traces.Summary traces = read(request);
            traced = TraceRules.apply(traces);
            checkouts = traces.services();
        }

        Examination examination = new Examination();
        Outcome outcome;
        try (Patients patients = new Patients(request)) {
            if (patients.connect()) {
                // JSON has standard output to itself.
                sample(request, patients, examination, new Ticker(colour, Page.takesUnicode()), json ? err : out);
            }
            List<String> sources = new ArrayList<>(patients.names());
            request.files().forEach(file -> sources.add(name(file)));
            outcome = examination.finish(sources, patients.absences().plus(traced), checkouts);
        }
        out.print(json ? JsonReport.of(outcome) : TextReport.of(outcome, colour, Page.takesUnicode()));
        out.flush();
        return outcome.diagnosis().verdict().exitCode();
    }

    private static void sample(
            Request request, Patients patients, Examination examination, Ticker ticker, PrintWriter progress) {
        CountDownLatch stop = new CountDownLatch(1);
        Signals.receive(signal -> stop.countDown(), Signal.INT, Signal.TERM);
        if (request.watch()) {
            progress.println("Watching. Ctrl-C ends it, with a report of the peak.");
        }
        try {
            new Sampling(
                            request,
                            examination,
                            ticker,
                            text -> progress.append(text).flush())
                    .run(patients, stop);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        if (request.watch()) {
            progress.println();
        }
    }

    private static Traces.Summary read(Request request) {
        Traces traces = new Traces(request.spans());
        for (String file : request.files()) {
            try (InputStream in = file.equals("-") ? System.in : Files.newInputStream(Path.of(file))) {
                traces.read(name(file), new InputStreamReader(in, UTF_8));
            } catch (IOException e) {
                throw TextFile.unreadable(Path.of(file), e);
            }
        }
        return traces.finish();
    }

    private static String name(String file) {
        return file.equals("-") ? "standard input" : Excerpt.of(file);
    }
}
