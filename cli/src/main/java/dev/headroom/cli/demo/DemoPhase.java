package dev.headroom.cli.demo;

import java.util.List;

/** The conditions that the writers are measured under, in the order of the table. */
enum DemoPhase {
    ALONE("alone", false),
    UNPROTECTED("with readers, plain pool", true),
    PROTECTED("with readers, defaults", true);

    final String label;
    final boolean readers;

    DemoPhase(String label, boolean readers) {
        this.label = label;
        this.readers = readers;
    }

    /** Those that differ from the defaults. */
    List<String> settings() {
        return this == UNPROTECTED
                ? List.of("database.write_reserve_percent=0", "database.limit_running=false")
                : List.of();
    }
}
