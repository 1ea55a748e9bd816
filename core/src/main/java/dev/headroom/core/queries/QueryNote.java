package dev.headroom.core.queries;

/**
 * What is to be added to one row, until its {@link QueryRecorder} gets round to that. It is used again and again. Times
 * are in microseconds, and -1 is none.
 */
final class QueryNote {
    Caller caller = new Caller("", null, "", "");
    Query query = Query.INVALID;
    Tags tags = Tags.NONE;

    private long firstQuery;
    private int calls;
    private boolean failed;
    private boolean refused;
    private boolean holdGoesOn;
    private long waitMicros;
    private long runMicros;
    private long chargedMicros;
    private long wholeHoldMicros;

    /** @param first the statement that began its transaction */
    QueryNote reset(Caller whose, Query statement, Tags itsTags, Query first) {
        firstQuery = first.id();
        caller = whose;
        query = statement;
        tags = itsTags;
        calls = 0;
        failed = false;
        refused = false;
        waitMicros = -1;
        runMicros = -1;
        chargedMicros = 0;
        wholeHoldMicros = -1;
        return this;
    }

    /**
     * @param count 0 if the statement was only prepared
     * @param charged what that adds to the hold time
     * @param idleTimeFollows so that the last call's hold has yet to end
     */
    QueryNote ran(int count, boolean withError, long each, long charged, boolean idleTimeFollows) {
        calls = count;
        failed = withError;
        runMicros = each;
        chargedMicros = charged;
        holdGoesOn = idleTimeFollows;
        return this;
    }

    /** With a call, that began a transaction. */
    void waited(long micros) {
        waitMicros = micros;
    }

    void refusedAfter(long micros) {
        refused = true;
        waitMicros = micros;
    }

    /** @param wholeHold that of a call, so far */
    void held(long charged, long wholeHold, boolean goesOn) {
        chargedMicros = charged;
        wholeHoldMicros = wholeHold;
        holdGoesOn = goesOn;
    }

    void addTo(QueryTotals totals) {
        totals.calls += calls;
        totals.errors += failed ? 1 : 0;
        totals.refusals += refused ? 1 : 0;
        totals.holdMicros += chargedMicros;
        totals.voteForFirst(firstQuery, chargedMicros);
        if (waitMicros >= 0) {
            totals.transactions += Math.min(1, calls);
            totals.waitMicros += waitMicros;
            totals.waits.record(waitMicros, 1);
        }
        if (runMicros >= 0) {
            totals.runMicros += runMicros * Math.max(1, calls);
            totals.runs.record(runMicros, calls);
            totals.holds.record(runMicros, holdGoesOn ? calls - 1 : calls);
        }
        if (wholeHoldMicros >= 0 && holdGoesOn) {
            totals.holds.raiseMax(wholeHoldMicros);
        } else if (wholeHoldMicros >= 0) {
            totals.holds.record(wholeHoldMicros, 1);
        }
    }
}
