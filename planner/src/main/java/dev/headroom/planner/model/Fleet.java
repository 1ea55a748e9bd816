package dev.headroom.planner.model;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Everything that connects to one server. To learn what a change adds, count a changed copy.
 *
 * @param others connections that belong to no workload
 */
public record Fleet(Server server, List<Workload> workloads, Figure others) {
    /** The bound is left out where it would only repeat the overlap. */
    public List<Scenario> scenarios() {
        boolean surges = workloads.stream()
                .anyMatch(workload -> workload.instances().rollout().surges());
        return Stream.of(Scenario.values())
                .filter(scenario -> surges || scenario != Scenario.BOUND)
                .toList();
    }

    public Figure instances(Scenario scenario) {
        return sum(scenario, workload -> Figure.ONE);
    }

    public Figure demand(Scenario scenario) {
        return total(scenario, Pool::demand);
    }

    public Figure ceiling(Scenario scenario) {
        return total(scenario, Pool::size);
    }

    public Figure peak() {
        return most(this::demand);
    }

    /** The most that no pooler could take over: connections that were only named. */
    public Figure unpoolable() {
        return others.plus(most(scenario -> sum(scenario, Workload::extra)));
    }

    /** The most instances of these workloads that run at once. */
    public Figure mostInstances(Predicate<Workload> which) {
        return most(scenario -> instances(scenario, which));
    }

    public Figure most(Function<Scenario, Figure> measure) {
        return scenarios().stream().map(measure).reduce(Figure.ZERO, Figure::max);
    }

    public Figure sum(Scenario scenario, Function<Workload, Figure> perInstance) {
        return Figure.sum(workloads.stream()
                .map(workload -> workload.instances().in(scenario).times(perInstance.apply(workload))));
    }

    /** Whether even the least that the scenario can need is too much. */
    public boolean breaks(Scenario scenario) {
        Figure demand = demand(scenario);
        return demand.isUnbounded()
                || (server.usable().isKnown()
                        && demand.value() > server.usable().value());
    }

    public Optional<Scenario> firstToBreak() {
        return scenarios().stream().filter(this::breaks).findFirst();
    }

    public boolean isKnown() {
        return server.usable().isKnown() && peak().isKnown();
    }

    public boolean fits() {
        Figure peak = peak();
        Figure usable = server.usable();
        return peak.isKnown() && usable.isKnown() && peak.value() <= usable.value();
    }

    public Fleet changing(Predicate<Workload> which, UnaryOperator<Workload> change) {
        return new Fleet(
                server,
                workloads.stream()
                        .map(workload -> which.test(workload) ? change.apply(workload) : workload)
                        .toList(),
                others);
    }

    /** The same with one kind of deploy in place of others. */
    public Fleet deploying(Predicate<Rollout> which, Rollout.Kind instead) {
        return changing(
                workload -> which.test(workload.instances().rollout()),
                workload -> workload.with(workload.instances().replacedBy(Rollout.of(instead, ""))));
    }

    /** Whether a scenario breaks even without the overlaps that were only assumed. */
    public boolean isSureToBreak() {
        return deploying(rollout -> rollout.kind() == Rollout.Kind.UNSTATED, Rollout.Kind.RECREATE)
                .firstToBreak()
                .isPresent();
    }

    private Figure total(Scenario scenario, Function<Pool, Figure> measure) {
        List<Figure> parts = new ArrayList<>(List.of(others, sum(scenario, workload -> workload.outside(measure))));
        Map<String, Figure> wanted = new LinkedHashMap<>();
        Map<String, Figure> budgets = new HashMap<>();
        Figure automatic = Figure.ZERO;
        for (Workload workload : workloads) {
            Figure pooled = workload.instances()
                    .in(scenario)
                    .times(workload.pooled(measure).plus(workload.platform()));
            Pooler.Budget budget = workload.budget();
            if (budget == null) {
                parts.add(pooled);
                continue;
            }
            // Each instance has a control connection, inside the budget.
            Figure controlled = pooled.plus(workload.instances().in(scenario));
            if (budget.size() == null) {
                automatic = automatic.plus(controlled);
            } else {
                wanted.merge(budget.name(), controlled, Figure::plus);
                budgets.merge(budget.name(), budget.size(), Figure::max);
            }
        }
        budgets.forEach((name, size) -> parts.add(size.min(wanted.getOrDefault(name, Figure.ZERO))));
        Figure total = Figure.sum(parts.stream());
        if (automatic.is(0)) {
            return total;
        }
        Figure left = server.usable().withValue(Math.max(0, server.usable().value() - total.value()));
        return total.plus(automatic.min(left.max(instancesUnderAutomaticBudget(scenario))));
    }

    private Figure instances(Scenario scenario, Predicate<Workload> which) {
        return sum(scenario, workload -> which.test(workload) ? Figure.ONE : Figure.ZERO);
    }

    /** A budget can shrink no further than a control connection and one to work with for each instance. */
    private Figure instancesUnderAutomaticBudget(Scenario scenario) {
        Figure instances = instances(
                scenario,
                workload -> workload.budget() != null && workload.budget().size() == null);
        return instances.plus(instances);
    }
}
