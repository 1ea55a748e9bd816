package dev.headroom.proxy.rig;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import org.junit.jupiter.api.Test;

class BuffersTest {
    @Test
    void aBufferThatIsNotReleasedFailsTheTestAndSaysWhereItCameFrom() {
        Stage stage = new Stage("postgres");
        stage.beforeEach(null);
        ByteBuf leaked = ByteBufAllocator.DEFAULT.ioBuffer(16);

        assertThatThrownBy(() -> stage.afterEach(null)).hasMessageContainingAll("leaked buffers", "BuffersTest");
        leaked.release();
    }
}
