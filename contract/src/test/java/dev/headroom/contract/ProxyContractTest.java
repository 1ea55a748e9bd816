package dev.headroom.contract;

import java.io.IOException;
import java.util.List;

class ProxyContractTest extends AdmissionContract {
    @Override
    FrontEnd open(String user, List<String> settings) throws IOException {
        return new ProxyFrontEnd(user, settings);
    }
}
