package dev.headroom.doctor.sample;

import java.util.List;

/**
 * What a client holds a backend for, or waits for one with.
 *
 * @param text of the statement, without its constants
 * @param firstQueryId of the statement that began its transaction
 * @param tags each {@code key=value}
 * @param deferrable it is idle in a transaction that would hold no backend under {@code proxy.defer_transactions}
 */
public record Work(String queryId, String text, String firstQueryId, List<String> tags, boolean deferrable) {}
