package dev.headroom.planner.platforms;

import dev.headroom.planner.apps.Container;
import dev.headroom.planner.model.Instances;
import dev.headroom.planner.model.Timeout;
import java.util.List;

/** What a platform runs under one name: a process type, a role or a Deployment. */
public record Unit(
        String name, String source, Instances instances, List<Container> containers, List<Timeout> request) {}
