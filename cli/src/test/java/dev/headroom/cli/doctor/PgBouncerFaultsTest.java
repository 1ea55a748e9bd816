package dev.headroom.cli.doctor;

import java.io.IOException;

/** Runs the program that -Dpgbouncer names, or else Debian's. */
class PgBouncerFaultsTest extends PoolerFaults {
    @Override
    Pooler launch(String... lines) throws IOException {
        return Pooler.pgBouncer(directory, lines);
    }
}
