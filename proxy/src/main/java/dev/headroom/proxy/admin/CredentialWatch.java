package dev.headroom.proxy.admin;

import dev.headroom.core.credentials.FetchedPasswords;
import dev.headroom.proxy.config.FileStamps;
import dev.headroom.proxy.config.FileStamps.Stamp;
import dev.headroom.proxy.io.LiveConfig;
import dev.headroom.proxy.io.Loop;
import dev.headroom.proxy.io.Loops;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps fetched passwords fresh, and takes up auth files and certificates that have changed. */
public final class CredentialWatch {
    private static final Logger LOG = LoggerFactory.getLogger(CredentialWatch.class);
    private static final long TICK = TimeUnit.MILLISECONDS.toNanos(250);
    private static final long INTERVAL = TimeUnit.SECONDS.toNanos(1);

    private final LiveConfig config;
    private final FetchedPasswords passwords;
    private final Reloader reloader;
    private final Loop loop;
    private final Executor worker;
    private volatile boolean looking;
    private long lookedAt = System.nanoTime();

    // These belong to the worker.
    private Map<Path, Stamp> seen = Map.of();
    private Map<Path, Stamp> tried = Map.of();

    public CredentialWatch(LiveConfig config, Loops loops, FetchedPasswords passwords, Reloader reloader) {
        this.config = config;
        this.passwords = passwords;
        this.reloader = reloader;
        loop = loops.get(0);
        worker = loops.workers().files();
    }

    /** It goes on until the loops stop. The files are left to a worker, since their file system may hang. */
    public void start() {
        loop.schedule(this::start, TICK);
        long now = System.nanoTime();
        passwords.keepFresh(config.get().directory().passwordSources());
        if (!looking && now - lookedAt >= INTERVAL && !files().allMatch(FileStamps::isEmpty)) {
            lookedAt = now;
            looking = true;
            worker.execute(this::look);
        }
    }

    private Stream<FileStamps> files() {
        return Stream.of(config.get().source().authFiles(), config.tls().files);
    }

    /** A change has to stand for two looks, since a file may be half written, and a key comes apart from its certificate. */
    private void look() {
        try {
            Map<Path, Stamp> changed = new TreeMap<>();
            files().forEach(stamps -> changed.putAll(stamps.changed()));
            if (!changed.isEmpty() && changed.equals(seen) && !changed.equals(tried)) {
                tried = changed;
                reloader.takeUp(changed.keySet());
            }
            seen = changed;
        } catch (RuntimeException e) {
            LOG.error("Could not take up a changed file", e);
        } finally {
            looking = false;
        }
    }
}
