package dev.headroom.bench;

import java.util.UUID;

/** How clients log in, to a pooler and to the server alike. */
enum Login {
    /** The usual one, because a thousand clients that each run PBKDF2 would use up a run before it began. */
    TRUST("bench", "trust"),
    /** The same over TLS, which ends at the pooler. */
    TLS("bench", "trust"),
    SCRAM("bench_scram", "scram-sha-256");

    static final String PASSWORD = UUID.randomUUID().toString();

    private final String role;
    private final String method;

    Login(String role, String method) {
        this.role = role;
        this.method = method;
    }

    String role() {
        return role;
    }

    String sslMode() {
        return this == TLS ? "require" : "disable";
    }

    String method() {
        return method;
    }
}
