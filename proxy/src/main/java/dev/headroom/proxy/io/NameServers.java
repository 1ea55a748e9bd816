package dev.headroom.proxy.io;

import io.netty.channel.IoEventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.resolver.dns.DnsNameResolver;
import io.netty.resolver.dns.DnsNameResolverBuilder;
import io.netty.resolver.dns.UnixResolverDnsServerAddressStreamProvider;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Asks the servers of a resolv.conf other than the system's. It is a class apart so that only then is a DNS client loaded. */
final class NameServers {
    private NameServers() {}

    @SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for the thread's end.
    static List<InetAddress> ask(Path resolvConf, String name) throws IOException {
        List<String> domains = Files.readAllLines(resolvConf).stream()
                .map(line -> List.of(line.strip().split("\\s+")))
                .filter(words -> words.get(0).equals("search") || words.get(0).equals("domain"))
                .flatMap(words -> words.stream().skip(1))
                .toList();
        IoEventLoopGroup thread = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
        try (DnsNameResolver resolver = new DnsNameResolverBuilder(thread.next())
                .datagramChannelType(NioDatagramChannel.class)
                .socketChannelType(NioSocketChannel.class)
                .nameServerProvider(new UnixResolverDnsServerAddressStreamProvider(resolvConf.toFile(), new File[0]))
                .searchDomains(domains)
                .build()) {
            return resolver.resolveAll(name).syncUninterruptibly().getNow();
        } finally {
            thread.shutdownGracefully(0, 1, TimeUnit.SECONDS);
        }
    }
}
