package dev.headroom.jdbc.internal.session;

import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;

/** A socket's output, where each write first has to be let through. */
final class GatedOutput extends FilterOutputStream {
    interface Gate {
        void pass() throws IOException;
    }

    private final Gate gate;

    GatedOutput(OutputStream socket, Gate gate) {
        super(socket);
        this.gate = gate;
    }

    @Override
    public void write(int oneByte) throws IOException {
        write(new byte[] {(byte) oneByte}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        gate.pass();
        out.write(bytes, offset, length);
    }
}
