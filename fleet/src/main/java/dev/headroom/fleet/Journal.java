package dev.headroom.fleet;

import dev.headroom.core.fleet.FleetBudget;
import dev.headroom.core.fleet.Standing;
import dev.headroom.core.fleet.Standing.State;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs how the instance stands in the fleet: when that changes, and now and then while it is bad. */
final class Journal {
    private static final Logger LOG = LoggerFactory.getLogger(Fleet.class);

    /** Every newcomer to a busy fleet waits for a moment. */
    private static final long USUAL_WAIT = TimeUnit.SECONDS.toNanos(2);

    private static final long REMINDER = TimeUnit.SECONDS.toNanos(30);

    private final FleetBudget setting;
    private boolean announced;
    private boolean disputed;
    private long servingAt = System.nanoTime();
    private String complaint = "";
    private long complainedAt;

    Journal(FleetBudget setting) {
        this.setting = setting;
    }

    void note(Standing standing, long now) {
        if (standing.state() == State.SERVING) {
            if (!announced) {
                LOG.info("fleet: {}", standing.describe());
            }
            announced = true;
            complaint = "";
            servingAt = now;
        } else if (standing.state() == State.NO_ROOM) {
            complain("room", standing.describe() + "; it has let go of its connection and will try again", now);
        } else if (now - servingAt >= USUAL_WAIT) {
            complain("wait", standing.describe(), now);
        }
        if (standing.disputed() && !disputed) {
            LOG.warn(
                    "fleet: instances disagree on fleet.budget, which here is {}; all use the lowest, now {}",
                    setting,
                    standing.budget());
        }
        disputed = standing.disputed();
    }

    void lost(Exception cause, long now) {
        String reason = String.valueOf(cause.getMessage()).replaceAll("\\p{Cntrl}+", " ");
        complain("loss", "no control connection, so nothing new is opened: " + reason, now);
    }

    private void complain(String kind, String text, long now) {
        if (!kind.equals(complaint) || now - complainedAt >= REMINDER) {
            LOG.warn("fleet: {}", text);
            complaint = kind;
            complainedAt = now;
            announced = false;
        }
    }
}
