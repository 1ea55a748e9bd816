package dev.headroom.doctor.trace;

/**
 * What matters here of a span. Its times are in nanoseconds since 1970.
 *
 * @param entry whether it serves a request or a message, or is the root of other work
 */
record Span(String traceId, String name, boolean entry, long start, long end) {}
