package dev.headroom.proxy.admin;

import dev.headroom.core.queries.Throttle;
import dev.headroom.core.queries.Throttles;
import dev.headroom.proxy.config.ThrottleSettings;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What PAUSE, DISABLE, THROTTLE and UNTHROTTLE have changed, which a process that takes over must not undo.
 *
 * @param paused the databases that are paused by name
 * @param killedTogether those of them that a RESUME of all resumes too
 * @param throttles those that the configuration does not have, or has in another form
 * @param unthrottled the names of the configuration's that have been removed
 */
public record OperatorHolds(
        boolean allPaused,
        Set<String> paused,
        Set<String> killedTogether,
        Set<String> disabled,
        List<Throttle> throttles,
        Set<String> unthrottled) {
    public static OperatorHolds of(Administration admin) {
        Controls controls = admin.controls;
        Throttles inForce = admin.queries.throttles;
        Map<String, Throttle> configured =
                ThrottleSettings.throttles(admin.status.config().source().settings());
        Set<String> named = controls.singledOut();
        return new OperatorHolds(
                controls.isPaused(Scope.ALL),
                named.stream()
                        .filter(name -> controls.isPaused(new Scope(name)))
                        .collect(Collectors.toSet()),
                named.stream().filter(controls::wasKilledWithAll).collect(Collectors.toSet()),
                named.stream().filter(controls::isDisabled).collect(Collectors.toSet()),
                inForce.statuses().stream()
                        .map(Throttles.Status::throttle)
                        .filter(throttle -> !configured.containsValue(throttle))
                        .toList(),
                configured.keySet().stream()
                        .filter(name -> inForce.get(name) == null)
                        .collect(Collectors.toSet()));
    }

    /** Not for an event loop. */
    public void applyTo(Administration admin) {
        if (allPaused) {
            admin.controls.pause(Scope.ALL);
        }
        paused.forEach(name -> admin.controls.pause(new Scope(name)));
        admin.controls.pauseTogether(killedTogether.stream());
        disabled.forEach(name -> admin.controls.setDisabled(name, true));
        throttles.forEach(admin.queries.throttles::put);
        unthrottled.forEach(admin.queries.throttles::remove);
    }

    public boolean pauses(String database) {
        return allPaused || paused.contains(database);
    }
}
