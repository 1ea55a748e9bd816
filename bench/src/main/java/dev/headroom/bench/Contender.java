package dev.headroom.bench;

/** A way for clients to reach the server. */
enum Contender {
    DIRECT("Direct"),
    HEADROOM("Headroom"),
    PGBOUNCER("PgBouncer");

    private final String label;

    Contender(String label) {
        this.label = label;
    }

    @Override
    public String toString() {
        return label;
    }
}
