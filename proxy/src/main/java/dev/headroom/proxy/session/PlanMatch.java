package dev.headroom.proxy.session;

import static dev.headroom.wire.FrontendMessages.BIND;
import static dev.headroom.wire.FrontendMessages.PARSE;
import static dev.headroom.wire.FrontendMessages.QUERY;
import static java.util.Objects.requireNonNull;

import dev.headroom.proxy.session.SharedPlans.Plan;
import dev.headroom.sql.Dialect;
import dev.headroom.sql.Effect;
import dev.headroom.sql.Effects;
import dev.headroom.sql.Template;
import dev.headroom.sql.ValueBound;
import dev.headroom.wire.Frames;
import dev.headroom.wire.FrontendMessages;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds the shared plan for a client's request, and writes the Bind that runs it. Each loop has one, and what it has found lasts only
 * until it is asked again.
 *
 * <p>The request is a Query, or an unnamed Parse that is bound and run at once.
 */
final class PlanMatch {
    /** Whatever else a statement or its triggers do may depend on its text, or change what a text means. */
    static final Effects ORDINARY = Effects.of(
            Effect.WRITES,
            Effect.VOLATILE,
            Effect.RUNS_ROUTINE,
            Effect.CALLS_NEXTVAL,
            Effect.ADVANCES_SEQUENCE,
            Effect.READS_TRANSACTION);

    static final int MAX_REQUEST_BYTES = 8 * 1024;
    private static final int[] NO_TYPES = {};

    /** Where each value stands in the text. */
    final int[] spans = new int[2 * Template.MAX_VALUES];

    private final Shapes shapes;

    /** The request from the start of its text. */
    private final byte[] request = new byte[MAX_REQUEST_BYTES];

    private final ByteBuf view = Unpooled.wrappedBuffer(request);
    private final int[][] typesByCount = new int[Template.MAX_VALUES + 1][];
    private int length;

    /** Where the Bind's formats and values start, and where it ends. Both are 0 for a Query. */
    private int bindValues;

    private int bindEnd;

    PlanMatch(Shapes shapes) {
        this.shapes = shapes;
    }

    /** Null unless the backend has a plan that this request may use. Either way the request counts towards one. */
    @Nullable
    Plan find(Session session, ClientMessage first, Shape shape, Backend backend) {
        long now = backend.link.loop().now();
        if (!mayShare(session, first, shape)
                || !shape.templates(now).isPromising(now)
                || backend.showsLogTo(session.state.settings)) {
            return null;
        }
        length = first.type() == QUERY ? first.size() : first.lengthOfLoneRequest(false);
        if (length == 0 || length > MAX_REQUEST_BYTES) {
            return null;
        }
        int textStart = first.textStart();
        int textLength = first.textEnd() - textStart;
        int firstEnd = first.start() + first.size() - textStart;
        first.buffer().getBytes(textStart, request, 0, first.start() + length - textStart);
        int[] declared = first.type() == QUERY ? NO_TYPES : declaredTypes(textLength + 1, firstEnd);
        // A Bind of the unnamed statement to the unnamed portal has two zeros after its header.
        bindValues = first.type() == QUERY ? 0 : firstEnd + Frames.HEADER + 2;
        bindEnd = first.type() == QUERY ? 0 : firstEnd + Frames.size(view, firstEnd);
        Template template =
                declared == null ? null : shape.templates(now).match(request, textLength, declared, spans, shapes);
        Plan plan = template == null
                ? null
                : backend.plans.use(template, session.state.settings.planning(), shape.templates(now), now);
        if (plan != null && shape.record.isSlow()) {
            // Its table may have outgrown the plan.
            backend.plans.drop(plan);
            return null;
        }
        return plan != null && fits(plan) ? plan : null;
    }

    @SuppressWarnings("ReferenceEquality") // The standard dialect is one object.
    private static boolean mayShare(Session session, ClientMessage first, Shape shape) {
        Effects effects = shape.effects();
        return (first.type() == QUERY || first.type() == PARSE)
                && shape.analysis().query()
                && session.destination().config().backends().sharePlans()
                && shape.isCovered()
                && effects.isWithin(ORDINARY)
                && effects.countOfNames() == 0
                && session.state.reported.dialect() == Dialect.STANDARD;
    }

    /** Null if the Parse is malformed, or has too many. */
    private int @Nullable [] declaredTypes(int from, int end) {
        int count = end - from < Short.BYTES ? -1 : view.getUnsignedShort(from);
        if (count > Template.MAX_VALUES || from + Short.BYTES + count * Integer.BYTES != end) {
            return null;
        }
        if (typesByCount[count] == null) {
            typesByCount[count] = new int[count];
        }
        int[] types = typesByCount[count];
        for (int i = 0; i < count; i++) {
            types[i] = view.getInt(from + Short.BYTES + i * Integer.BYTES);
        }
        return types;
    }

    private boolean fits(Plan plan) {
        Template template = plan.template;
        List<ValueBound> bounds = requireNonNull(plan.terms).bounds();
        if (template.holes() == 0 && bindEnd > 0) {
            return boundValuesFit(bounds);
        }
        for (int i = 0; i < template.holes(); i++) {
            int quote = template.isString(i) ? 1 : 0;
            if (!bounds.get(i).admits(request, spans[2 * i] + quote, spans[2 * i + 1] - quote, false)) {
                return false;
            }
        }
        return bounds.size() == template.holes()
                && (bindEnd == 0 || (bindEnd - bindValues > Integer.BYTES && view.getInt(bindValues) == 0));
    }

    /** A Bind that is malformed is left for the server to refuse, in words that name the client's own statement. */
    private boolean boundValuesFit(List<ValueBound> bounds) {
        int formats = bindValues + Short.BYTES;
        int countOfFormats = formats > bindEnd ? Short.MAX_VALUE : view.getUnsignedShort(bindValues);
        int at = formats + Short.BYTES * countOfFormats + Short.BYTES;
        if (at > bindEnd
                || view.getUnsignedShort(at - Short.BYTES) != bounds.size()
                || (countOfFormats > 1 && countOfFormats != bounds.size())) {
            return false;
        }
        for (int i = 0; i < bounds.size(); i++) {
            int size = at + Integer.BYTES > bindEnd ? Integer.MAX_VALUE : view.getInt(at);
            at += Integer.BYTES;
            boolean binary =
                    countOfFormats > 0 && view.getShort(formats + Short.BYTES * Math.min(i, countOfFormats - 1)) != 0;
            if (size > bindEnd - at || (size >= 0 && !bounds.get(i).admits(request, at, at + size, binary))) {
                return false;
            }
            at += Math.max(0, size);
        }
        return true;
    }

    /** Of the whole request in the client's input. */
    int length() {
        return length;
    }

    /** Binds the plan that has just been found to the unnamed portal. */
    void writeBind(ByteBuf out, Plan plan) {
        int mark = Frames.begin(out, BIND);
        Frames.writeString(out.writeByte(0), plan.name);
        int holes = plan.template.holes();
        if (holes == 0 && bindEnd > 0) {
            out.writeBytes(request, bindValues, bindEnd - bindValues);
        } else {
            out.writeShort(0).writeShort(holes);
            for (int i = 0; i < holes; i++) {
                writeValue(out, spans[2 * i], spans[2 * i + 1], plan.template.isString(i));
            }
            if (bindEnd == 0) {
                out.writeShort(0);
            } else {
                out.writeBytes(request, bindValues + Integer.BYTES, bindEnd - bindValues - Integer.BYTES);
            }
        }
        Frames.end(out, mark);
    }

    private void writeValue(ByteBuf out, int start, int end, boolean string) {
        if (!string) {
            out.writeInt(end - start).writeBytes(request, start, end - start);
            return;
        }
        int mark = out.writerIndex();
        out.writeInt(0);
        int from = start + 1;
        for (int i = from; i < end - 1; i++) {
            if (request[i] == '\'') {
                out.writeBytes(request, from, ++i - from);
                from = i + 1;
            }
        }
        out.writeBytes(request, from, end - 1 - from).setInt(mark, out.writerIndex() - mark - Integer.BYTES);
    }

    /** Writes what follows the Bind in the request that has just been found, up to its Sync. */
    void writeRun(ByteBuf out, ClientMessage first) {
        if (bindEnd == 0) {
            FrontendMessages.runPortal(out);
        } else {
            out.writeBytes(request, bindEnd, first.start() + length - first.textStart() - Frames.HEADER - bindEnd);
        }
    }
}
