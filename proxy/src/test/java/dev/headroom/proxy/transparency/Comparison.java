package dev.headroom.proxy.transparency;

import static java.util.concurrent.CompletableFuture.runAsync;
import static java.util.concurrent.CompletableFuture.supplyAsync;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Plays each case directly once, and checks variants against that. Each variant has a thread and a database. */
final class Comparison implements AutoCloseable {
    private record Track(Stage stage, ExecutorService thread) {
        Track() {
            this(new Stage(), Executors.newSingleThreadExecutor());
        }
    }

    private final Track direct = new Track();
    private final Map<Variant, Track> tracks = new LinkedHashMap<>();

    Map<Variant, CompletableFuture<Void>> start(Case script, List<Variant> variants) {
        CompletableFuture<List<Outcome>> expected = supplyAsync(() -> direct.stage.playDirectly(script), direct.thread);
        Map<Variant, CompletableFuture<Void>> checks = new LinkedHashMap<>();
        for (Variant variant : variants.stream().filter(script::suits).toList()) {
            Track track = tracks.computeIfAbsent(variant, unused -> new Track());
            checks.put(variant, runAsync(() -> track.stage.check(script, variant, expected.join()), track.thread));
        }
        return checks;
    }

    @Override
    public void close() {
        for (Track track : tracks.values()) {
            close(track);
        }
        close(direct);
    }

    private static void close(Track track) {
        runAsync(track.stage::close, track.thread).join();
        track.thread.shutdown();
    }
}
