package dev.headroom.core.queries;

import static java.util.Objects.requireNonNull;

import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Divides the time for which one client holds a connection among its statements. Each is charged from when it is sent
 * until the next one is, or until the transaction ends. Statements that are sent together are answered together, so they
 * share that time equally. Not thread-safe, and it allocates only for a longer pipeline than it has seen.
 */
public final class StatementTimer {
    /** Where the figures go. Its {@code toString} names the client in the log. */
    public interface Client {
        /** That of the calling thread. */
        QueryRecorder recorder();

        Caller caller();
    }

    /** A statement that has been answered is charged by then. One that is not valid SQL is known to be so. */
    private static final long SHORTEST_ACCRUAL = TimeUnit.MILLISECONDS.toNanos(200);

    private static final int MAX_SPARE = 8;
    private static final int MAX_UNANSWERED = 1000;

    /** A value whose quotes are missing, or of the wrong kind, leads to a syntax error or to an unknown column. */
    private static final Set<String> NOT_VALID = Set.of("42601", "42703");

    /** Calls of one statement in a row, in one request. */
    private static final class Sent {
        Query query = Query.INVALID;
        Tags tags = Tags.NONE;
        int calls;

        /** It stands for the request only until something else is sent in it. */
        boolean provisional;

        boolean endsRequest;

        @Nullable
        Sent next;
    }

    private final Client client;

    // The statements that have yet to be answered.
    private @Nullable Sent oldest;
    private @Nullable Sent newest;
    private @Nullable Sent spare = new Sent();
    private int spares = 1;
    private int unanswered;

    /** The statement that is charged for time in which none runs, or null if no connection is held. */
    private @Nullable Query previous;

    private Tags previousTags = Tags.NONE;

    /** How long it ran, or -1 if its call is over and it is only charged for a pin. */
    private long previousMicros;

    /** The transaction's first statement, or null outside one. */
    private @Nullable Query first;

    private Tags firstTags = Tags.NONE;
    private long transactionSince;
    private boolean firstAnswered;
    private boolean reportedLong;

    /** When the oldest request began to run, or else when the last one was answered. */
    private long since;

    /** The time before this has been added to a hold time already. */
    private long chargedUntil;

    private long waitNanos;
    private boolean failed;
    private boolean invalid;

    public StatementTimer(Client client) {
        this.client = client;
    }

    /** The next statement has waited this long for a connection. */
    public void waited(long nanos) {
        waitNanos += Math.max(0, nanos);
    }

    /** A request has been given no connection. */
    public void refused(Query query, Tags tags) {
        client.recorder().refused(client.caller(), query, tags, waitNanos);
        waitNanos = 0;
    }

    /** A request was cancelled while it waited. */
    public void gaveUp(Query query, Tags tags) {
        note(query, tags).waited(micros(waitNanos));
        waitNanos = 0;
    }

    /** A statement is sent to be run. With no tags of its own, it has those of its transaction's first statement. */
    public void sent(Query query, Tags tags, long now) {
        if (unanswered >= MAX_UNANSWERED && hasOpenRequest()) {
            add(Query.LONG_PIPELINE, Tags.NONE, 1, false, now);
        } else {
            add(query, tags, 1, false, now);
        }
    }

    /** A BEGIN is sent. It counts only if it comes alone. */
    public void sentBegin(Query query, Tags tags, long now) {
        add(query, tags, 1, true, now);
    }

    /** A statement is sent to be prepared. That takes time, but is no call. */
    public void sentParse(Query query, Tags tags, long now) {
        add(query, tags, 0, true, now);
    }

    /** Whether a statement has been sent in the request that is being sent. */
    public boolean hasOpenRequest() {
        return newest != null && !newest.endsRequest && !newest.provisional;
    }

    private void add(Query query, Tags own, int calls, boolean provisional, long now) {
        if (oldest == null) {
            endIdleTime(now);
            since = now;
            chargedUntil = now;
        }
        Sent open = newest == null || newest.endsRequest ? null : newest;
        if (first == null) {
            transactionSince = now;
        }
        if (first == null || (open != null && open.provisional && open == oldest && !firstAnswered)) {
            first = query;
            firstTags = own.isEmpty() ? firstTags : own;
        }
        Tags tags = own.isEmpty() ? firstTags : own;
        if (open != null && !open.provisional) {
            if (provisional) {
                return;
            }
            if (open.query.id() == query.id() && open.tags.hash() == tags.hash()) {
                open.calls++;
                return;
            }
        }
        Sent sent = open != null && open.provisional ? open : append();
        sent.query = query;
        sent.tags = tags;
        sent.calls = calls;
        sent.provisional = provisional;
        sent.endsRequest = false;
    }

    private Sent append() {
        Sent sent = spare;
        if (sent == null) {
            sent = new Sent();
        } else {
            spare = sent.next;
            spares--;
            sent.next = null;
        }
        if (newest == null) {
            oldest = sent;
        } else {
            newest.next = sent;
        }
        newest = sent;
        unanswered++;
        return sent;
    }

    /** All of a request has been sent. */
    public void requestSent() {
        if (newest != null) {
            newest.endsRequest = true;
        }
    }

    /** Until then the connection was working for others too, who have been charged for it. */
    public void sharedUntil(long time) {
        chargedUntil = time - chargedUntil > 0 ? time : chargedUntil;
    }

    /** The oldest request has failed. */
    public void erred(@Nullable String sqlState) {
        if (oldest != null) {
            failed = true;
            invalid |= sqlState != null && NOT_VALID.contains(sqlState);
        }
    }

    /** Whether the statement is in the request that is being answered, and that has turned out not to be valid. */
    public boolean isInvalid(Query query) {
        for (Sent sent = invalid ? oldest : null; sent != null; sent = sent.endsRequest ? null : sent.next) {
            if (sent.query.id() == query.id()) {
                return true;
            }
        }
        return false;
    }

    /** The oldest request has been answered. */
    public void answered(boolean stillHolds, long now) {
        if (oldest != null) {
            recordRequest(stillHolds, now);
        } else if (!stillHolds && first != null) {
            endIdleTime(now);
        }
        if (!stillHolds) {
            endTransaction(now);
        }
    }

    private void recordRequest(boolean stillHolds, long now) {
        int shares = 0;
        for (Sent sent = oldest; sent != null; sent = sent.endsRequest ? null : sent.next) {
            shares += Math.max(1, sent.calls);
        }
        long each = micros(now - since) / shares;
        long uncharged = micros(now - chargedUntil) / shares;
        boolean last;
        do {
            Sent sent = removeOldest();
            last = sent.endsRequest || oldest == null;
            Query query = invalid ? Query.INVALID : sent.query;
            if (!failed && sent.calls > 0) {
                query.accept();
            }
            int calls = last && failed ? Math.max(1, sent.calls) : sent.calls;
            boolean idleTimeFollows = stillHolds && oldest == null;
            note(query, sent.tags)
                    .ran(calls, last && failed, each, uncharged * Math.max(1, calls), idleTimeFollows)
                    .waited(firstAnswered ? -1 : micros(waitNanos));
            waitNanos = firstAnswered ? waitNanos : 0;
            firstAnswered = true;
            previous = query;
            previousTags = sent.tags;
            previousMicros = idleTimeFollows && calls > 0 ? each : -1;
        } while (!last);
        failed = false;
        invalid = false;
        since = now;
        chargedUntil = now;
    }

    private Sent removeOldest() {
        Sent sent = requireNonNull(oldest);
        oldest = sent.next;
        unanswered--;
        newest = oldest == null ? null : newest;
        if (spares < MAX_SPARE) {
            sent.next = spare;
            spare = sent;
            spares++;
        }
        return sent;
    }

    private void endIdleTime(long now) {
        if (previous != null) {
            long whole = previousMicros < 0 ? -1 : previousMicros + micros(now - since);
            note(previous, previousTags).held(micros(now - chargedUntil), whole, false);
            previousMicros = -1;
            chargedUntil = now;
        }
    }

    private void endTransaction(long now) {
        if (previous != null) {
            reportIfLong(previous, previousTags, LongHold.State.ENDED, now);
        }
        previous = null;
        first = oldest == null ? null : oldest.query;
        firstTags = oldest == null ? Tags.NONE : oldest.tags;
        transactionSince = now;
        firstAnswered = false;
        reportedLong = false;
    }

    /** Charges this for a connection that is held outside a transaction, unless a statement is being charged already. */
    public void heldFor(Query query, Tags tags, long now) {
        if (oldest == null && previous == null) {
            previous = query;
            previousTags = tags;
            previousMicros = -1;
            since = now;
            chargedUntil = now;
        }
    }

    /** The client no longer has the connection. What has not been answered has failed. */
    public void released(long now) {
        if (oldest == null && previous == null) {
            return;
        }
        if (oldest == null) {
            endIdleTime(now);
        }
        while (oldest != null) {
            failed = true;
            recordRequest(false, now);
        }
        endTransaction(now);
    }

    /** What has been sent is taken back, to be sent again elsewhere. */
    public void takeBack() {
        while (oldest != null) {
            removeOldest();
        }
        first = null;
        firstTags = Tags.NONE;
        failed = false;
        invalid = false;
    }

    /** Charges the time so far, so that a long hold shows while it lasts. */
    public void accrue(long now) {
        Query query = current();
        if (query != null && now - since >= SHORTEST_ACCRUAL) {
            long soFar = micros(now - since) + (oldest == null ? Math.max(0, previousMicros) : 0);
            note(query, currentTags()).held(micros(now - chargedUntil), soFar, true);
            chargedUntil = now;
        }
        if (query != null) {
            reportIfLong(
                    query,
                    currentTags(),
                    oldest != null ? LongHold.State.RUNNING : LongHold.State.IDLE_IN_TRANSACTION,
                    now);
        }
    }

    private void reportIfLong(Query query, Tags tags, LongHold.State state, long now) {
        QueryRecorder recorder = client.recorder();
        if (recorder.isLong(now - transactionSince) && first != null && !reportedLong) {
            reportedLong = true;
            recorder.statistics.longHolds.report(client, query, tags, state, now - transactionSince, now);
        }
    }

    /** The statement that is being charged, if any. */
    public @Nullable Query current() {
        return oldest != null ? oldest.query : previous;
    }

    public Tags currentTags() {
        return oldest != null ? oldest.tags : previous != null ? previousTags : Tags.NONE;
    }

    /** The statement that began the transaction, or null outside one. */
    public @Nullable Query first() {
        return first;
    }

    public Tags firstTags() {
        return firstTags;
    }

    private QueryNote note(Query query, Tags tags) {
        return client.recorder().note(client.caller(), query, tags, first != null ? first : query);
    }

    /** Another thread's reading of the clock may be a little later. */
    static long micros(long nanos) {
        return nanos <= 0 ? 0 : (nanos + 500) / 1000;
    }
}
