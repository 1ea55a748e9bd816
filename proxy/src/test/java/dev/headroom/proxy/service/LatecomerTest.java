package dev.headroom.proxy.service;

import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.proxy.Proxy;
import dev.headroom.proxy.relay.control.Shutdown;
import dev.headroom.proxy.rig.Postgres;
import dev.headroom.proxy.rig.Stage;
import dev.headroom.proxy.rig.WireClient;
import java.util.Map;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A client that has connected, but not logged in, when a shutdown begins. */
class LatecomerTest {
    private static final String DATABASE = Postgres.createDatabase();

    @RegisterExtension
    final Stage stage = new Stage(DATABASE);

    @ParameterizedTest
    @EnumSource(names = {"DRAIN", "WAIT_FOR_CLIENTS"})
    void itIsLetInAndIsClosedLaterOnlyByADrain(Shutdown form) {
        Proxy proxy = stage.start();
        stage.holder();
        WireClient late = stage.socket();

        proxy.shutdown(form);

        assertThat(late.logIn(WireClient.PROTOCOL_3_0, DATABASE, Map.of()))
                .last()
                .hasToString("Z I");
        if (form == Shutdown.DRAIN) {
            assertThat(late.answer()).containsExactly("E FATAL 57P01", "$");
        } else {
            assertThat(late.value("SELECT 1")).isEqualTo("1");
        }
    }
}
