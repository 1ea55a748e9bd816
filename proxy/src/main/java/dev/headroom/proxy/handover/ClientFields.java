package dev.headroom.proxy.handover;

import dev.headroom.proxy.handover.Message.Carrier;
import dev.headroom.proxy.handover.Message.Client;
import dev.headroom.proxy.io.Digest;
import dev.headroom.proxy.io.SocketAddresses.Relayed;
import dev.headroom.proxy.pool.Destination.Vouching;
import dev.headroom.proxy.session.SessionSnapshot;
import dev.headroom.proxy.session.SessionSnapshot.Requirements;
import dev.headroom.proxy.session.SessionSnapshot.Settings;
import dev.headroom.proxy.session.SessionSnapshot.Statement;
import dev.headroom.wire.auth.Secret;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;

/** The layout of a {@link Client}. Each writer stands beside its reader. */
final class ClientFields {
    private static final int HIGHEST_PORT = 65_535;

    private ClientFields() {}

    static void write(Fields out, Client client) {
        Vouching vouching = client.vouching();
        out.put(client.database())
                .put(client.user())
                .put(client.applicationName())
                .put(client.cancelKey());
        out.put(vouching.user())
                .put(vouching.listed())
                .put(vouching.hasSecret())
                .put(vouching.unproved());
        out.put(
                client.secrets(),
                (to, secret) -> to.put(secret.password()).put(secret.hash()).put(secret.clientKey()));
        out.put(client.carrier().name())
                .putOptional(client.relayed(), ClientFields::writeRelayed)
                .put(client.marker());
        writeSession(out, client.session());
    }

    static Client read(Fields in) {
        return new Client(
                in.text(),
                in.text(),
                in.text(),
                in.text(),
                new Vouching(in.text(), in.flag(), in.flag(), in.flag()),
                in.list(from -> new Secret.Exported(from.text(), from.text(), from.text())),
                in.constant(Carrier.class),
                in.optional(ClientFields::readRelayed),
                in.text(),
                readSession(in));
    }

    private static void writeRelayed(Fields out, Relayed relayed) {
        out.put(relayed.by());
        for (InetSocketAddress end : List.of(relayed.remote(), relayed.local())) {
            out.put(NetUtil.toAddressString(end.getAddress())).put(end.getPort());
        }
        out.put(relayed.tls());
    }

    private static Relayed readRelayed(Fields in) {
        return new Relayed(in.text(), readAddress(in), readAddress(in), in.text());
    }

    private static InetSocketAddress readAddress(Fields in) {
        String text = in.text();
        InetAddress address =
                text.matches("[\\da-f.:]{2,45}") ? NetUtil.createInetAddressFromIpAddressString(text) : null;
        if (address == null) {
            throw Fields.malformed();
        }
        return new InetSocketAddress(address, in.number(HIGHEST_PORT));
    }

    private static void writeSession(Fields out, SessionSnapshot session) {
        out.put(session.target());
        for (Settings settings : List.of(session.startup(), session.inherited(), session.settings())) {
            out.put(settings.values()).put(settings.customNames());
        }
        out.put(session.startupReported()).put(session.reported());
        out.put(session.statements(), ClientFields::writeStatement).put(session.channels());
        Requirements needs = session.requirements();
        out.put(needs.startupValues()).put(needs.metOthersSettings()).put(needs.readUnset());
        out.put(needs.hasDefaults()).put(needs.givenDefaults()).put(needs.otherDefaults());
        out.put(session.readsSequences()).put(session.readsSequencesLater());
    }

    private static SessionSnapshot readSession(Fields in) {
        return new SessionSnapshot(
                in.text(),
                new Settings(in.map(), in.set()),
                new Settings(in.map(), in.set()),
                new Settings(in.map(), in.set()),
                in.map(),
                in.map(),
                in.list(ClientFields::readStatement),
                in.set(),
                new Requirements(in.map(), in.flag(), in.set(), in.flag(), in.map(), in.map()),
                in.flag(),
                in.flag());
    }

    private static void writeStatement(Fields out, Statement statement) {
        out.put(statement.name())
                .put(statement.definition())
                .put(statement.textLength())
                .put(statement.fromSql());
        out.put(statement.reading()).putOptional(statement.parameters(), Fields::put);
        out.putOptional(
                statement.columns(),
                (to, digest) -> to.put(digest.first())
                        .put(digest.second())
                        .put(digest.third())
                        .put(digest.fourth()));
    }

    private static Statement readStatement(Fields in) {
        return new Statement(
                in.text(),
                in.text(),
                in.number(Integer.MAX_VALUE),
                in.flag(),
                in.list(Fields::text),
                in.optional(Fields::text),
                in.optional(from -> new Digest(from.number(), from.number(), from.number(), from.number())));
    }
}
