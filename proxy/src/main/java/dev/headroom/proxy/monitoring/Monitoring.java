package dev.headroom.proxy.monitoring;

import dev.headroom.proxy.admin.Administration;
import dev.headroom.proxy.admin.ProxyStatus;
import dev.headroom.proxy.io.Loops;
import dev.headroom.proxy.pool.Tenants;
import dev.headroom.proxy.server.Dialer;
import dev.headroom.proxy.session.Clients;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What is served at {@code http.listen}. Without that key, none of this is loaded. */
public final class Monitoring implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Monitoring.class);

    private final Site site;
    private final InetSocketAddress address;

    public Monitoring(
            Loops loops,
            Dialer dialer,
            Tenants tenants,
            Clients clients,
            LongAdder loginFailures,
            Administration admin,
            InetSocketAddress listen)
            throws IOException {
        ProxyStatus status = admin.status;
        Health health = new Health(loops, admin.shutdown, tenants.fleet);
        site = new Site(() -> status.config().http());

        site.addProbe("/livez", health::liveness);
        site.addProbe("/readyz", () -> CompletableFuture.completedFuture(health.readiness()));
        site.add("/metrics", new ProxyMetrics(status, dialer, tenants, clients, loginFailures, loops.memory()));
        new Dashboard(admin, dialer, tenants, clients.statistics).addTo(site);
        try {
            address = loops.listenApart(
                    listen, new HttpServer(site, () -> dialer.tls().forHttp()));
        } catch (IOException e) {
            site.close();
            throw new IOException("http.listen: " + e.getMessage(), e);
        }
        LOG.info("serving HTTP on {}", NetUtil.toSocketAddressString(address));
    }

    public InetSocketAddress address() {
        return address;
    }

    @Override
    public void close() {
        site.close();
    }
}
