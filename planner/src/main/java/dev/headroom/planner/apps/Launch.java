package dev.headroom.planner.apps;

import dev.headroom.planner.model.Figure;
import dev.headroom.planner.script.Command;
import dev.headroom.planner.script.Environment;
import dev.headroom.planner.script.Value;

/**
 * One program of a workload.
 *
 * @param command with no words if it is the application's usual server
 * @param task whether it runs to an end, as a migration does
 */
public record Launch(String workload, Command command, boolean task) {
    Environment environment() {
        return command.environment();
    }

    boolean isDefault() {
        return command.words().isEmpty();
    }

    Figure threads(Value value) {
        return value.count(1, "--threads " + workload + "=N");
    }

    Figure processes(Value value) {
        return value.count(1, "--processes " + workload + "=N");
    }

    Figure pool(Value value) {
        return value.count(1, "--pool " + workload + "=N");
    }
}
