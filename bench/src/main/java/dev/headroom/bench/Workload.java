package dev.headroom.bench;

import java.util.ArrayList;
import java.util.List;

/** A row of the comparison. The rows of a family share a Headroom process and a PgBouncer pool size. */
record Workload(String family, String variant, Login login, Load load) {
    static final List<Workload> ALL = all();

    private Workload(String family, String variant, Load load) {
        this(family, variant, Login.TRUST, load);
    }

    String name() {
        return family + "-" + variant;
    }

    private static List<Workload> all() {
        List<String> protocols = List.of("simple", "extended", "prepared");
        List<Workload> all = new ArrayList<>();
        for (int clients : List.of(1, 16, 128, 1000)) {
            for (String protocol : protocols) {
                all.add(new Workload("read-" + clients, protocol, Pgbench.pointReads(clients, protocol)));
            }
        }
        for (int clients : List.of(128, 1000)) {
            for (String protocol : protocols) {
                all.add(new Workload("tls-" + clients, protocol, Login.TLS, Pgbench.pointReads(clients, protocol)));
            }
        }
        for (String protocol : protocols) {
            all.add(new Workload("tpcb-64", protocol, Pgbench.of(64, "--protocol=" + protocol)));
        }
        all.add(new Workload("deferred", "128", new DeferredReads(128)));
        all.add(new Workload("web", "mix", new WebMix(false)));
        all.add(new Workload("web", "repeating", new WebMix(true)));
        all.add(new Workload("shop", "activerecord", Framework.ACTIVE_RECORD));
        all.add(new Workload("shop", "django", Framework.DJANGO));
        all.add(new Workload("bulk", "result", Bulk.RESULT));
        all.add(new Workload("bulk", "copy-out", Bulk.COPY_OUT));
        all.add(new Workload("bulk", "copy-in", Bulk.COPY_IN));
        all.add(new Workload(
                "connect", "scram", Login.SCRAM, Pgbench.of(8, "--connect", "--select-only", "--no-vacuum")));
        return List.copyOf(all);
    }
}
