package dev.headroom.planner;

import dev.headroom.planner.model.Fleet;
import dev.headroom.planner.model.Unknown;
import java.util.List;

/**
 * The answer.
 *
 * @param unknowns everything that stands between it and a pass
 * @param notes what was assumed or left out
 */
public record Plan(
        Verdict verdict,
        Fleet fleet,
        List<Unknown> unknowns,
        List<Mistake> mistakes,
        List<Solution> solutions,
        List<String> notes) {
    public enum Verdict {
        FITS(0),
        DOES_NOT_FIT(1),
        /** The server has room, or may have, but a mistake breaks requests anyway. */
        MISCONFIGURED(1),
        CANNOT_TELL(3);

        private final int exitCode;

        Verdict(int exitCode) {
            this.exitCode = exitCode;
        }

        public int exitCode() {
            return exitCode;
        }
    }
}
