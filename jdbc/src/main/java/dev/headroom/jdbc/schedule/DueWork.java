package dev.headroom.jdbc.schedule;

import javax.sql.DataSource;

/**
 * What a handler is given.
 *
 * @param work its {@code dueAt} is when this run was due, and stays the same when the run is tried again
 * @param attempt 1, or more after a failure or a crash
 * @param dataSource the tenant's whole pool
 */
public record DueWork(Work work, int attempt, DataSource dataSource) {}
