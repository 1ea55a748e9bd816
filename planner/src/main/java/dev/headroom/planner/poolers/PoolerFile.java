package dev.headroom.planner.poolers;

import dev.headroom.core.settings.Schema;
import dev.headroom.core.settings.Settings;
import java.util.List;

/**
 * A pgbouncer.ini or a headroom.toml, as the proxy's own reader found it.
 *
 * @param problems what that reader refused, each starting with its place
 * @param statementsOff whether it has {@code max_prepared_statements = 0}, which the settings do not tell from 1
 * @param local whether only its own machine can connect
 */
public record PoolerFile(
        String name,
        boolean ini,
        Schema schema,
        Settings settings,
        List<String> problems,
        boolean statementsOff,
        boolean local) {}
