package dev.headroom.proxy.pool;

import static java.util.Objects.requireNonNullElse;

import dev.headroom.core.admission.Pool;
import dev.headroom.core.admission.Slot;
import dev.headroom.doctor.sampling.QuerySource;
import dev.headroom.doctor.sampling.TextRow;
import dev.headroom.proxy.config.Target;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.Frames;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/**
 * A backend that the pooler has for a moment, to ask the server about itself. One thread uses it, and that is no loop.
 *
 * <p>It is an idle one, or else the next that a client releases. So nothing is opened, no tenant is kept loaded, and
 * nobody is counted as waiting. Queueing for one would be slowest when the answer matters most, and a connection of its
 * own would be outside the pools' sizes.
 */
public final class MonitoringLease implements QuerySource, AutoCloseable {
    private static final int MOST_POOLS_ASKED = 64;
    private static final Duration FOR_A_RELEASE = Duration.ofMillis(800);
    private static final Duration FOR_A_REPLY = Duration.ofSeconds(5);

    private final CompletableFuture<PooledConnection> taken = new CompletableFuture<>();
    private final CompletableFuture<PooledConnection> ready = new CompletableFuture<>();
    private final BackendHolder holder = fatal -> ready.completeExceptionally(new IOException(fatal.message()));

    /** Belongs to the backend's loop. */
    private boolean wasIdle;

    private MonitoringLease() {}

    /**
     * From the server that requests are waiting for, or that all pools lead to if none is.
     *
     * @throws IOException whose message says why there is none to be had
     */
    public static MonitoringLease begin(Tenants tenants) throws IOException {
        List<Pool<PooledConnection>> pools = candidates(tenants.admission.pools().stream()
                .filter(pool -> !pool.connector().isReplica())
                .toList());
        MonitoringLease lease = new MonitoringLease();
        try {
            // Asked first, so that a backend that falls idle in between is not missed.
            pools.forEach(pool -> ServerPool.of(pool).monitoring = lease);
            lease.takeIdle(pools);
            await(lease.taken, FOR_A_RELEASE, "no connection was free to ask on");
            return lease;
        } catch (IOException e) {
            lease.close();
            throw e;
        } finally {
            pools.forEach(pool -> ServerPool.of(pool).monitoring = null);
        }
    }

    private static List<Pool<PooledConnection>> candidates(Collection<Pool<PooledConnection>> all) throws IOException {
        List<Pool<PooledConnection>> waitedFor =
                all.stream().filter(Pool::hasWaiters).toList();
        List<Target> servers = (waitedFor.isEmpty() ? all : waitedFor)
                .stream().map(MonitoringLease::target).toList();
        if (servers.isEmpty()) {
            throw new IOException("there is no connection to ask on");
        }
        Target server = servers.get(0);
        if (!servers.stream().allMatch(other -> isSameServer(server, other))) {
            throw new IOException("the pools lead to several servers");
        }
        // Those that are waited for come last, as they have nothing to spare.
        return Stream.concat(
                        all.stream()
                                .filter(pool -> !pool.hasWaiters() && isSameServer(server, target(pool)))
                                .filter(pool -> !ServerPool.of(pool).ids.isEmpty())
                                .limit(MOST_POOLS_ASKED),
                        waitedFor.stream().limit(MOST_POOLS_ASKED))
                .toList();
    }

    private static Target target(Pool<PooledConnection> pool) {
        return ServerPool.of(pool).target();
    }

    private static boolean isSameServer(Target one, Target other) {
        boolean spread = other.servers().spread() && other.servers().hosts().size() > 1;
        return !spread && one.servers().equals(other.servers());
    }

    private void takeIdle(List<Pool<PooledConnection>> pools) {
        for (Pool<PooledConnection> pool : pools) {
            for (Slot<PooledConnection> slot : pool.takeForCheck(0, 1, System.nanoTime())) {
                PooledConnection backend = slot.connection();
                backend.link.execute(() -> {
                    if (backend.isUsable() && takes(backend)) {
                        wasIdle = true;
                    } else {
                        slot.checked(System.nanoTime());
                    }
                });
                return;
            }
        }
    }

    /** Offers a clean backend that has no holder. Called on its loop. */
    boolean takes(PooledConnection backend) {
        if (!taken.complete(backend)) {
            return false;
        }
        backend.hold(holder);
        // Its last holder is still on the stack.
        backend.link.loop().execute(() -> {
            if (holds(backend)) {
                backend.restoreBaseline(holder, () -> ready.complete(backend));
            }
        });
        return true;
    }

    @Override
    public List<TextRow> query(String text) throws IOException {
        PooledConnection backend = await(ready, FOR_A_REPLY, "the server does not answer");
        CompletableFuture<Answer> reply = new CompletableFuture<>();
        backend.link.execute(() -> {
            if (holds(backend)) {
                backend.requests.ask(Frames.toRaw(text), reply::complete);
            } else {
                new Answer(reply::complete).failed(null);
            }
        });
        Answer answer = await(reply, FOR_A_REPLY, "the server does not answer");
        ErrorResponse error = answer.error();
        if (error != null) {
            throw new IOException(error.message());
        }
        return answer.namedRows();
    }

    /** A backend that still owes a reply is closed. */
    @Override
    public void close() {
        if (taken.cancel(false)) {
            return;
        }
        PooledConnection backend = taken.join();
        backend.link.execute(() -> {
            if (holder.equals(backend.currentHolder())) {
                if (wasIdle) {
                    backend.putBack();
                } else {
                    backend.release();
                }
            }
        });
    }

    private boolean holds(PooledConnection backend) {
        return holder.equals(backend.currentHolder()) && backend.isUsable();
    }

    private static <T> T await(CompletableFuture<T> result, Duration patience, String otherwise) throws IOException {
        try {
            return result.get(patience.toNanos(), TimeUnit.NANOSECONDS);
        } catch (TimeoutException e) {
            throw new IOException(otherwise, e);
        } catch (ExecutionException e) {
            throw new IOException(requireNonNullElse(e.getCause(), e).getMessage(), e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("the proxy is stopping", e);
        }
    }
}
