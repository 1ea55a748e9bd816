package dev.headroom.proxy.io;

import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.List;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * The threads for what would hold up an event loop. Each kind of work has its own, so that a flood of logins or a dead
 * directory cannot delay the backends that established clients wait for. A thread exists only while there is work.
 *
 * @param clients TLS handshakes and password hashing for clients, on half of the cores at most
 * @param servers the same for backends
 * @param names host names
 * @param directory LDAP
 * @param system the system's users
 * @param files looks at the files that may change
 */
public record Workers(
        ThreadPoolExecutor clients,
        ThreadPoolExecutor servers,
        ThreadPoolExecutor names,
        ThreadPoolExecutor directory,
        ThreadPoolExecutor system,
        ThreadPoolExecutor files) {
    Workers() {
        this(
                threads("login", Math.max(1, Runtime.getRuntime().availableProcessors() / 2)),
                threads("dial", 1),
                threads("dns", 4),
                threads("ldap", 8),
                threads("users", 1),
                threads("files", 1));
    }

    private static ThreadPoolExecutor threads(String name, int count) {
        var pool = new ThreadPoolExecutor(
                count,
                count,
                10,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(),
                new DefaultThreadFactory("headroom-" + name, true),
                new ThreadPoolExecutor.DiscardPolicy());
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    void stop() {
        List.of(clients, servers, names, directory, system, files).forEach(ThreadPoolExecutor::shutdownNow);
    }
}
