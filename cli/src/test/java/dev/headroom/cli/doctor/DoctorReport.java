package dev.headroom.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.gson.Gson;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.headroom.doctor.finding.Change;
import dev.headroom.doctor.finding.Gap;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** One run of the doctor, read back from its JSON. */
final class DoctorReport {
    record Found(
            String kind,
            String severity,
            String queue,
            String summary,
            List<String> evidence,
            String advice,
            List<Change> changes,
            String until) {
        String facts() {
            return String.join(" ", evidence);
        }

        /** The rest of it, if it ends with just this many throttles. */
        Found beforeThrottles(int count) {
            int others = changes.size() - count;
            assertThat(changes.subList(others, changes.size()))
                    .allMatch(change -> change.line().startsWith("THROTTLE "));
            return new Found(kind, severity, queue, summary, evidence, advice, changes.subList(0, others), until);
        }

        List<String> lines() {
            return changes.stream().map(Change::line).toList();
        }
    }

    private final StringWriter out = new StringWriter();
    private final StringWriter progress = new StringWriter();
    private final CompletableFuture<Runnable> stop = new CompletableFuture<>();
    private final CompletableFuture<Integer> exitCode;

    private DoctorReport(DoctorOptions request) {
        DoctorInvocation invocation = new DoctorInvocation(
                request, true, false, new PrintWriter(out), new PrintWriter(progress), stop::complete);
        exitCode = CompletableFuture.supplyAsync(invocation::run, task -> new Thread(task).start());
    }

    /** With processors to spare, however loaded the machine is. */
    static DoctorReport to(String... urls) {
        return to(16, urls);
    }

    static DoctorReport to(int cpus, String... urls) {
        return during("1500ms", cpus, urls);
    }

    static DoctorReport during(String time, int cpus, String... urls) {
        DoctorReport report = new DoctorReport(
                DoctorOptions.of(List.of(urls), time, false, Integer.toString(cpus), List.of(), Map.of()));
        assertThat(report.json())
                .doesNotContain(FaultServer.PASSWORD, "perform", "4242424242")
                .doesNotContainPattern("pg_sleep\\([^?]");
        return report;
    }

    static DoctorReport reading(Path traces) {
        return new DoctorReport(DoctorOptions.of(List.of(traces.toString()), null, false, null, List.of(), Map.of()));
    }

    static DoctorReport watching(String... urls) {
        DoctorReport report = new DoctorReport(DoctorOptions.of(List.of(urls), null, true, "16", List.of(), Map.of()));
        report.awaitProgress("\\d\\d:\\d\\d:\\d\\d ");
        return report;
    }

    String progress() {
        return progress.toString();
    }

    void awaitProgress(String regex) {
        await().atMost(FaultServer.PATIENCE)
                .untilAsserted(() -> assertThat(progress()).containsPattern(regex));
    }

    DoctorReport interrupt() {
        stop.join().run();
        return this;
    }

    int exitCode() {
        return exitCode.join();
    }

    String json() {
        exitCode();
        return out.toString();
    }

    private <T> List<T> list(String key, Class<T[]> type) {
        Gson gson = new Gson();
        return List.of(gson.fromJson(gson.fromJson(json(), JsonObject.class).get(key), type));
    }

    List<Found> findings() {
        return list("findings", Found[].class);
    }

    List<Gap> gaps() {
        return list("not_seen", Gap[].class);
    }

    List<String> instances() {
        return list("fleets", JsonObject[].class).stream()
                .flatMap(fleet -> fleet.getAsJsonArray("instances").asList().stream())
                .map(JsonElement::getAsJsonObject)
                .map(each ->
                        each.get("open") + " open, " + each.get("share") + " share, " + each.get("wanted") + " wanted")
                .toList();
    }

    int peak(String name) {
        return list("limits", JsonObject[].class).stream()
                .filter(limit -> limit.get("name").getAsString().equals(name))
                .findFirst()
                .orElseThrow()
                .get("peak")
                .getAsInt();
    }

    /** The one finding. A staged fault may have been growing as well, which is left aside. */
    Found only(String kind) {
        List<Found> found = findings().stream()
                .filter(finding -> !finding.kind.equals("wait_growing"))
                .toList();
        assertThat(found).as(json()).extracting(Found::kind).containsExactly(kind);
        assertThat(exitCode()).isEqualTo(1);
        return found.get(0);
    }

    void isHealthy() {
        assertThat(findings()).as(json()).isEmpty();
        assertThat(exitCode()).as(json()).isZero();
    }
}
