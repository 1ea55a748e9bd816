package dev.headroom.contract;

import java.util.List;

class JdbcContractTest extends AdmissionContract {
    @Override
    FrontEnd open(String user, List<String> settings) {
        return JdbcFrontEnd.at(Postgres.url(user), settings);
    }
}
