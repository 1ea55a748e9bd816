package dev.headroom.core.admission;

import dev.headroom.core.running.RunTicket;

/** A waiter that keeps its answer. */
class RecordingWaiter extends Waiter<String> {
    Slot<String> slot;
    Refusal refusal;
    int answers;
    int wakeups;

    RecordingWaiter(Lane lane, Object key, int affinity, long deadline) {
        this(lane, key, affinity, deadline, null);
    }

    RecordingWaiter(Lane lane, Object key, int affinity, long deadline, RunTicket ticket) {
        super(lane, key, affinity, deadline, ticket);
    }

    @Override
    protected void granted(Slot<String> granted) {
        slot = granted;
        answers++;
    }

    @Override
    protected void refused(Refusal reason) {
        refusal = reason;
        answers++;
    }

    @Override
    protected void woken() {
        wakeups++;
    }

    boolean isGranted() {
        return slot != null;
    }

    boolean isWaiting() {
        return answers == 0;
    }
}
