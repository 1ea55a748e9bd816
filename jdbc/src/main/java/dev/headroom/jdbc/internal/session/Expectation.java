package dev.headroom.jdbc.internal.session;

import dev.headroom.core.running.RunRecord;

/**
 * What a statement is expected to do, before it runs.
 *
 * @param reads it only reads, and has no hint that it is for a write
 */
public record Expectation(RunRecord record, boolean reads) {}
