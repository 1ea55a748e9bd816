package dev.headroom.proxy.session;

import dev.headroom.proxy.pool.Answer;
import dev.headroom.proxy.session.SharedPlans.Plan;
import dev.headroom.sql.PlanSharing;
import dev.headroom.sql.PlanSharing.Column;
import dev.headroom.sql.catalog.Call;
import dev.headroom.wire.BackendMessages;
import dev.headroom.wire.Frames;
import dev.headroom.wire.FrontendMessages;
import dev.headroom.wire.Recipient;
import dev.headroom.wire.ReplyObserver;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Prepares one of a backend's {@link SharedPlans}, and asks on what terms it may be shared. A round of these takes one round trip.
 */
final class PlanPreparation {
    /** The backend must not be kept from its pool by a migration. */
    private static final Call WAIT_FOR_NO_LOCK =
            new Call("SELECT WHERE pg_catalog.set_config('lock_timeout', '5ms', true) IS NULL");

    private static final long RULED_OUT_FOR = TimeUnit.MINUTES.toNanos(1);

    private final Backend backend;
    private final Plan plan;
    private final Description statement = new Description();
    private final Description witness = new Description();

    private PlanPreparation(Backend backend, Plan plan) {
        this.backend = backend;
        this.plan = plan;
    }

    /** Prepares all that are due. Runs {@code then} unless the backend is lost meanwhile. */
    static void runRound(Backend backend, long now, Runnable then) {
        List<PlanPreparation> round = backend.plans.beginRound(now).stream()
                .map(plan -> new PlanPreparation(backend, plan))
                .toList();
        backend.plans.sendCloses();
        round.forEach(PlanPreparation::prepare);
        // Parsing may have taken in a change that the plans from earlier rounds would otherwise have shown.
        backend.catalog.check(finding -> {});
        round.forEach(PlanPreparation::askTerms);
        backend.requests.sync(Recipient.POOLER, new Answer(backend.unlessLost(answer -> {
            if (!round.isEmpty()) {
                backend.forgetNames();
            }
            then.run();
        })));
    }

    private void prepare() {
        backend.poolerStatements.send(WAIT_FOR_NO_LOCK, Recipient.POOLER, backend.poolerStatements.forgetting);
        prepare(plan.name, plan.template.text(), plan.template.types(), statement);
        prepare(plan.witnessName, plan.template.witness(), new int[0], witness);
        backend.requests.sync(Recipient.POOLER, null);
    }

    private void askTerms() {
        backend.ask(
                List.of(new Call(PlanSharing.QUESTION, PlanSharing.tablesOf(plan.template))),
                answer -> conclude(answer.error() == null && witness.described ? answer.rows() : null));
    }

    private void prepare(String name, String sql, int[] types, Description description) {
        backend.requests.expect(FrontendMessages.PARSE, Recipient.POOLER, null);
        FrontendMessages.parse(backend.link.out(), name, sql, types);
        backend.requests.describe(name, Recipient.POOLER, description);
    }

    private void conclude(@Nullable List<List<@Nullable String>> facts) {
        long now = System.nanoTime();
        PlanSharing terms =
                facts == null ? null : PlanSharing.of(plan.template, statement.types, witness.columns, facts);
        plan.terms = terms;
        if (terms == null) {
            plan.shape.ruleOutUntil(now + RULED_OUT_FOR);
        } else {
            plan.hasWitness = terms.inferred();
            plan.returnsRows = statement.returnsRows;
            plan.shape.allow(terms.small());
            plan.expiresAt = now + plan.shape.lifetime();
        }
        backend.plans.concluded(plan);
    }

    private static final class Description implements ReplyObserver {
        final List<Column> columns = new ArrayList<>();
        int[] types = {};
        boolean returnsRows;
        boolean described;

        @Override
        public boolean reply(byte type, ByteBuf body) {
            if (type == BackendMessages.PARAMETER_DESCRIPTION) {
                types = new int[body.readUnsignedShort()];
                for (int i = 0; i < types.length; i++) {
                    types[i] = body.readInt();
                }
            } else if (type == BackendMessages.ROW_DESCRIPTION) {
                returnsRows = true;
                for (int left = body.readUnsignedShort(); left > 0; left--) {
                    Frames.readString(body);
                    columns.add(new Column(
                            body.readUnsignedInt(),
                            body.readShort(),
                            body.readInt(),
                            body.skipBytes(Short.BYTES).readInt()));
                    body.skipBytes(Short.BYTES);
                }
            }
            return false;
        }

        @Override
        public void succeeded() {
            described = true;
        }
    }
}
