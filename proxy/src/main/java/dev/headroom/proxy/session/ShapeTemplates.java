package dev.headroom.proxy.session;

import dev.headroom.sql.Template;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The {@link Template}s that statements of one shape have had, which differ in their comments, their spelling and the sizes of their
 * numbers. It belongs to one loop, but for what backends find out about it.
 */
final class ShapeTemplates {
    private static final int MOST = 32;

    /** A text is kept only if it comes again while it is among this many of the latest new ones. */
    private static final int CANDIDATES = 4;

    /** After this many new texts in a row, as with a comment that never repeats, only a sample of the requests is looked at. */
    private static final int PATIENCE = 16;

    private static final int ONE_IN = 64;

    /** No plan outlasts this, so that one follows the table's size even if nobody analyses it. */
    private static final long LIFETIME = TimeUnit.MINUTES.toNanos(1);

    private static final long LIFETIME_ON_SMALL_TABLE = TimeUnit.SECONDS.toNanos(2);

    private final @Nullable Template[] candidates = new Template[CANDIDATES];
    private int newest;
    private int largestCandidate;
    private Template[] templates = {};
    private int misses;
    private int skipped;
    private volatile long ruledOutUntil;
    private volatile boolean small;

    ShapeTemplates(long now) {
        ruledOutUntil = now;
    }

    /** Whether the next request is worth looking at. */
    boolean isPromising(long now) {
        return now - ruledOutUntil >= 0 && (misses < PATIENCE || ++skipped % ONE_IN == 0);
    }

    /** A backend has found that its plan cannot be shared. */
    void ruleOutUntil(long time) {
        ruledOutUntil = time;
    }

    /** A backend has found that its plan can be shared, and whether that may scan a small table. */
    void allow(boolean onSmallTable) {
        small = onSmallTable;
    }

    /** How long a plan may be used. */
    long lifetime() {
        return small ? LIFETIME_ON_SMALL_TABLE : LIFETIME;
    }

    /** The known template that a text fills, if any. Otherwise the text may become one. */
    @Nullable
    Template match(byte[] sql, int length, int[] declaredTypes, int[] spans, Shapes shapes) {
        for (int i = 0; i < templates.length; i++) {
            Template template = templates[i];
            if (template.matches(sql, length, declaredTypes, spans)) {
                // Those in use so gather at the front.
                templates[i] = templates[i / 2];
                templates[i / 2] = template;
                misses = 0;
                return template;
            }
        }
        for (int i = 0; i < CANDIDATES; i++) {
            Template candidate = candidates[i];
            if (candidate != null && candidate.matches(sql, length, declaredTypes, spans)) {
                candidates[i] = null;
                keep(candidate, shapes);
                misses = 0;
                return candidate;
            }
        }
        misses = Math.min(PATIENCE, misses + 1);
        Template made = Template.of(sql, length, declaredTypes);
        if (made != null) {
            shapes.grew(CANDIDATES * Math.max(0, made.bytes() - largestCandidate));
            largestCandidate = Math.max(largestCandidate, made.bytes());
            newest = (newest + 1) % CANDIDATES;
            candidates[newest] = made;
        }
        return null;
    }

    private void keep(Template template, Shapes shapes) {
        if (templates.length < MOST) {
            templates = Arrays.copyOf(templates, templates.length + 1);
            shapes.grew(template.bytes());
        }
        templates[templates.length - 1] = template;
    }
}
