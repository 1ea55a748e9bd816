package dev.headroom.proxy.dashboard;

import dev.headroom.doctor.History;
import dev.headroom.doctor.finding.Diagnosis;
import dev.headroom.doctor.finding.Finding;
import dev.headroom.doctor.finding.Gap;
import dev.headroom.doctor.sample.Sample;
import dev.headroom.doctor.sample.ServerSample;
import dev.headroom.doctor.sampling.HeadroomConsole;
import dev.headroom.doctor.sampling.PostgresServer;
import dev.headroom.proxy.console.ConsoleTables;
import dev.headroom.proxy.relay.Relay;
import dev.headroom.proxy.relay.backend.Borrowing;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gives the doctor what {@code headroom doctor} would read from outside. One thread uses it at a time. */
final class Consultation {
    static final int MOST_FINDINGS = 8;

    private static final String NOT_ASKED = "it is asked only while the page is open, starting now";

    /** A query that fails will go on failing, and each time the server logs it or loses a connection. */
    private static final Duration REST_AFTER_FAILURE = Duration.ofSeconds(30);

    /**
     * @param findings the gravest, of {@code findingCount}
     * @param serverUnseen why the server's side is missing from the diagnosis, or null if it is not
     */
    record Opinion(
            Diagnosis.Verdict verdict,
            List<Finding> findings,
            int findingCount,
            List<Gap> gaps,
            @Nullable String serverUnseen) {}

    private final Relay relay;
    private final History history = new History();

    private @Nullable ServerSample server;
    private String obstacle = NOT_ASKED;
    private long seenAt = System.nanoTime() - History.WINDOW.toNanos();
    private long askAgainAt = System.nanoTime();

    Consultation(Relay relay) {
        this.relay = relay;
    }

    /**
     * For the next {@link #consult}. It may wait for seconds.
     *
     * @param watched whoever set http.listen for the metrics alone has no queries run for them
     */
    void lookAtServer(boolean watched) {
        if (System.nanoTime() - askAgainAt < 0) {
            return;
        }
        obstacle = NOT_ASKED;
        if (!watched) {
            return;
        }
        try (Borrowing backend = Borrowing.begin(relay)) {
            askAgainAt = System.nanoTime() + REST_AFTER_FAILURE.toNanos();
            server = PostgresServer.sample(backend, 0);
            seenAt = System.nanoTime();
            askAgainAt = seenAt;
        } catch (IOException e) {
            obstacle = String.valueOf(e.getMessage());
        }
    }

    Opinion consult() throws IOException {
        long now = System.nanoTime();
        // The wall clock can be set back, and samples must come in order.
        history.add(new Sample(Instant.EPOCH.plusNanos(now), HeadroomConsole.sample(new ConsoleTables(relay)), server));
        server = null;
        Diagnosis diagnosis = history.diagnose();
        return new Opinion(
                diagnosis.verdict(),
                diagnosis.findings().stream().limit(MOST_FINDINGS).toList(),
                diagnosis.findings().size(),
                diagnosis.gaps(),
                now - seenAt < History.WINDOW.toNanos() ? null : obstacle);
    }
}
