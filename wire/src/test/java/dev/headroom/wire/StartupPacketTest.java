package dev.headroom.wire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.entry;

import io.netty.buffer.Unpooled;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StartupPacketTest {
    @Test
    void theDatabaseDefaultsToTheUser() {
        assertThat(read("user,zoë,,").database()).isEqualTo("zoë");
    }

    @Test
    void aLongNameIsKeptWholeThoughOnlyItsStartIsSignificant() {
        String user = read("user," + "u".repeat(70) + ",database,d,,").user();
        assertThat(user).hasSize(70);
        assertThat(StartupPacket.significantPart(user)).hasSize(63);
    }

    @Test
    void optionsUnfoldAndLoseToParameters() {
        assertThat(read("Work_Mem,1,user,u,options,-c work_mem=2  -cA.b=x\\ y\\\\ --lock-timeout=a=b,,")
                        .settings())
                .containsOnly(entry("work_mem", "1"), entry("a.b", "x y\\"), entry("lock_timeout", "a=b"));
    }

    @Test
    void protocolExtensionsAndReplicationAreNotSettings() {
        StartupPacket packet = read("user,u,_pq_.later,1,replication,Off,,");
        assertThat(packet.unknownOptions()).containsExactly("_pq_.later");
        assertThat(packet.settings()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            database,d,,                  | 28000
            user,u,                       | 08P01
            user,u,name                   | 08P01
            user,u,,more                  | 08P01
            user,u,replication,perhaps,,  | 22023
            user,u,options,-c,,           | 42601
            user,u,options,-c name,,      | 42601
            user,u,options,-d 5,,         | 42601
            """)
    void refuses(String body, String code) {
        assertThatExceptionOfType(ProtocolException.class)
                .isThrownBy(() -> read(body))
                .satisfies(refusal -> assertThat(refusal.response().code()).isEqualTo(code));
    }

    @Test
    void refusesAnotherMajorVersion() {
        assertThatExceptionOfType(ProtocolException.class)
                .isThrownBy(() -> StartupPacket.read(2 << 16, Unpooled.EMPTY_BUFFER, Set.of(), Set.of()))
                .withMessageContaining("protocol 2.0");
    }

    /** A comma stands for a zero byte. */
    private static StartupPacket read(String body) {
        return StartupPacket.read(
                StartupPacket.PROTOCOL_3, Unpooled.copiedBuffer(body.replace(',', '\0'), UTF_8), Set.of(), Set.of());
    }
}
