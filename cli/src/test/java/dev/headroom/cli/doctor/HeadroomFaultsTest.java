package dev.headroom.cli.doctor;

import java.io.IOException;

class HeadroomFaultsTest extends PoolerFaults {
    @Override
    Pooler launch(String... lines) throws IOException {
        return Pooler.headroomFromIni(directory, lines);
    }
}
