package dev.headroom.fleet.locator;

import dev.headroom.fleet.ControlConnection;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A control connection that gives its booking back when it closes. */
record BookedControl(ControlConnection connection, Booking booking) implements ControlConnection {
    @Override
    public int pid() {
        return connection.pid();
    }

    @Override
    public @Nullable String parameter(String name) {
        return connection.parameter(name);
    }

    @Override
    public List<List<String>> query(String sql) throws IOException {
        return connection.query(sql);
    }

    @Override
    public void idle(Duration time) throws IOException {
        connection.idle(time);
    }

    @Override
    public void cut() {
        connection.cut();
    }

    @Override
    public void close() {
        connection.close();
        booking.release();
    }
}
