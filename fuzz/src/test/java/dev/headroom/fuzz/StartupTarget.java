package dev.headroom.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.wire.ProtocolException;
import dev.headroom.wire.StartupPacket;
import io.netty.buffer.Unpooled;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A startup packet is refused as a protocol error, or means the same when what was read from it is sent again. */
final class StartupTarget implements Target {
    @Override
    public List<String> seeds() {
        return List.of(
                "user\0ann\0database\0shop\0DateStyle\0ISO\0\0",
                "user\0ann\0options\0-c work_mem=1MB --search-path=a\\ b -cx.y=\\\\\0_pq_.wish\0on\0\0",
                "user\0" + "\303\251".repeat(40) + "\0replication\0database\0\0",
                "replication\0off\0user\0");
    }

    @Override
    public void check(byte[] input) {
        StartupPacket packet;
        try {
            packet = StartupPacket.read(StartupPacket.PROTOCOL_3, Unpooled.wrappedBuffer(input), Set.of(), Set.of());
        } catch (ProtocolException refused) {
            return;
        }
        assertThat(List.of(packet.user(), packet.database()))
                .map(StartupPacket::significantPart)
                .allMatch(name -> name.matches("[^\0]{1,63}"));
        assertThat(packet.settings().keySet()).noneMatch(name -> name.matches("(?s).*[A-Z\0].*"));

        Map<String, String> settings = new LinkedHashMap<>(packet.settings());
        settings.keySet().removeIf(name -> name.contains("=") || name.contains("-"));
        StringBuilder options = new StringBuilder();
        settings.forEach(
                (name, value) -> options.append(" -c ").append((name + "=" + value).replaceAll("(?s).", "\\\\$0")));
        assertThat(StartupPacket.settings(Map.of("options", options.toString())))
                .isEqualTo(settings);
    }
}
