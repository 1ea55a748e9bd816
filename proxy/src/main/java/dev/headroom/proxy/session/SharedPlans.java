package dev.headroom.proxy.session;

import dev.headroom.sql.PlanSharing;
import dev.headroom.sql.Template;
import dev.headroom.wire.ReplyObserver;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The statements that one backend keeps prepared for the {@link Template}s that it runs often, whichever client sends them.
 *
 * <p>They are prepared between clients, by {@link PlanPreparation}, so no request waits for that or can be failed by it. All are
 * dropped whenever the backend has read the catalog, since the terms on which they are shared may have changed.
 */
final class SharedPlans {
    /** One template under one set of the settings that give a text its meaning. */
    static final class Plan {
        final Template template;
        final Object context;
        final ShapeTemplates shape;
        private @Nullable Plan otherContext;
        private int uses;
        private long countingSince;

        /** The rest is set once it is prepared. */
        @Nullable
        PlanSharing terms;

        String name = "";
        String witnessName = "";

        /** The witness has to be described before each run. */
        boolean hasWitness;

        boolean returnsRows;
        long expiresAt;

        private Plan(Template template, Object context, ShapeTemplates shape) {
            this.template = template;
            this.context = context;
            this.shape = shape;
        }
    }

    /** Preparing one costs the server about what this many runs save. */
    private static final int USES_TO_PREPARE = 16;

    /** A plan that is run more rarely has left the processor's caches each time, and then saves too little. */
    private static final long COUNTING_TIME = TimeUnit.SECONDS.toNanos(5);

    private static final int MAX_PREPARED = 64;
    private static final int MAX_COUNTED = 256;
    private static final int PREPARED_AT_ONCE = 8;

    /** Each round of preparing costs a look-up of the backend's names as well. */
    private static final long ROUND_INTERVAL = TimeUnit.MILLISECONDS.toNanos(200);

    private final Backend backend;
    private final List<Plan> prepared = new ArrayList<>();
    private final List<Plan> due = new ArrayList<>();
    private final List<String> unclosed = new ArrayList<>();
    private Map<Template, Plan> plans = new HashMap<>();
    private int counted;
    private long names;
    private long nextRoundAt = System.nanoTime();

    SharedPlans(Backend backend) {
        this.backend = backend;
    }

    /** Counts a run of the template. Returns its plan if that is prepared. */
    @Nullable
    Plan use(Template template, Object context, ShapeTemplates shape, long now) {
        Plan plan = find(template, context);
        if (plan == null) {
            plan = count(new Plan(template, context, shape));
        } else if (plan.terms != null && now - plan.expiresAt < 0) {
            plan.uses = Math.min(USES_TO_PREPARE, plan.uses + 1);
            return plan;
        } else if (plan.terms != null) {
            boolean paidOff = plan.uses >= usesToPrepare();
            drop(plan);
            plan.uses = paidOff ? usesToPrepare() - 1 : 0;
            plan.countingSince = now;
        }
        // Runs count only if they come fast enough for a plan to pay off within its lifetime.
        if (plan.uses == 0
                || (plan.uses < usesToPrepare()
                        && now - plan.countingSince > Math.min(COUNTING_TIME, shape.lifetime()))) {
            plan.uses = 0;
            plan.countingSince = now;
        }
        if (++plan.uses == usesToPrepare()) {
            due.add(plan);
        }
        return null;
    }

    private int usesToPrepare() {
        return backend.tenant.tenants.tuning.batchAlways() ? 1 : USES_TO_PREPARE;
    }

    private @Nullable Plan find(Template template, Object context) {
        Plan plan = plans.get(template);
        while (plan != null && plan.context != context) {
            plan = plan.otherContext;
        }
        return plan;
    }

    private Plan count(Plan plan) {
        if (++counted > MAX_COUNTED) {
            plans = new HashMap<>();
            counted = prepared.size() + 1;
            due.clear();
            prepared.forEach(this::link);
        }
        link(plan);
        return plan;
    }

    private void link(Plan plan) {
        plan.otherContext = plans.put(plan.template, plan);
    }

    boolean isRoundDue(long now) {
        return !due.isEmpty() && (now - nextRoundAt >= 0 || backend.tenant.tenants.tuning.batchAlways());
    }

    /** The plans to prepare now, under the settings that the backend has. Those that were for other settings, or find no room, start to count again. */
    List<Plan> beginRound(long now) {
        nextRoundAt = now + ROUND_INTERVAL;
        List.copyOf(prepared).stream().filter(plan -> now - plan.expiresAt >= 0).forEach(this::drop);
        int room = Math.min(PREPARED_AT_ONCE, MAX_PREPARED - prepared.size());
        List<Plan> round = due.stream()
                .filter(plan -> plan.context == backend.settings.planning() && plan.terms == null)
                .distinct()
                .limit(room)
                .toList();
        due.removeAll(round);
        if (round.size() < PREPARED_AT_ONCE) {
            due.forEach(plan -> plan.uses = 0);
            due.clear();
        }
        for (Plan plan : round) {
            plan.name = backend.privateName() + "+" + Long.toString(++names, Character.MAX_RADIX);
            plan.witnessName = plan.name + "+";
        }
        return round;
    }

    /** It has been through its round, with terms or without. */
    void concluded(Plan plan) {
        if (plan.terms == null) {
            retire(plan);
        } else {
            prepared.add(plan);
            plan.uses = 0;
            if (find(plan.template, plan.context) != plan) {
                counted++;
                link(plan);
            }
        }
    }

    /** It has failed, has run slowly or is too old. */
    void drop(Plan plan) {
        if (prepared.remove(plan)) {
            retire(plan);
        }
    }

    private void retire(Plan plan) {
        plan.terms = null;
        plan.uses = 0;
        unclosed.add(plan.name);
        unclosed.add(plan.witnessName);
    }

    /** What they were prepared for may have changed. */
    void dropAll() {
        if (counted > 0) {
            prepared.forEach(this::retire);
            prepared.clear();
            due.clear();
            plans = new HashMap<>();
            counted = 0;
        }
    }

    /** Closes the statements of those that were dropped. Returns whether there were any. */
    boolean sendCloses() {
        List<String> closing = List.copyOf(unclosed);
        unclosed.clear();
        closing.forEach(name -> backend.requests.close(name, ReplyObserver.onFailure(error -> unclosed.add(name))));
        return !closing.isEmpty();
    }

    /** The server has dropped them all. */
    void clear() {
        dropAll();
        unclosed.clear();
    }
}
