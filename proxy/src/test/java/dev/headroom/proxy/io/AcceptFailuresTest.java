package dev.headroom.proxy.io;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.embedded.EmbeddedChannel;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class AcceptFailuresTest {
    @Test
    void aListenerWithNoDescriptorMakesRoomAndSoonTriesAgain() {
        AtomicInteger roomMade = new AtomicInteger();
        EmbeddedChannel listener = new EmbeddedChannel(new AcceptFailures(roomMade::incrementAndGet));
        listener.freezeTime();

        listener.pipeline().fireExceptionCaught(new IOException("Too many open files"));

        assertThat(roomMade).hasValue(1);
        assertThat(listener.config().isAutoRead()).isFalse();
        listener.advanceTimeBy(100, TimeUnit.MILLISECONDS);
        listener.runScheduledPendingTasks();
        assertThat(listener.config().isAutoRead()).isTrue();
    }
}
