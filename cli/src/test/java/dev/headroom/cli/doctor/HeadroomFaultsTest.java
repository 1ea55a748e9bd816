package dev.headroom.cli.doctor;

import java.io.IOException;

class HeadroomFaultsTest extends PoolerFaults {
    @Override
    RunningPooler launch(String... lines) throws IOException {
        return RunningPooler.headroomFromIni(directory, lines);
    }

    @Override
    int throttles() {
        return 1;
    }
}
