package dev.headroom.core.replicas;

import java.util.concurrent.TimeUnit;

/** The questions to one server, of which one is under way at a time. Not thread-safe. */
final class Questions {
    /** Nobody waits for a server that has taken this long. */
    static final long SILENT = TimeUnit.MILLISECONDS.toNanos(250);

    /** The pause while nobody waits. */
    static final long HEARTBEAT = TimeUnit.MILLISECONDS.toNanos(100);

    private boolean underWay;
    private boolean wanted = true;
    private boolean everAnswered;
    private long askedAt;
    private long answeredAt;
    private long lastAnsweredAskedAt;

    /** Somebody needs an answer to a question that has yet to be asked. Returns whether that is news. */
    boolean want() {
        boolean news = !wanted;
        wanted = true;
        return news;
    }

    long dueIn(long pause, long now) {
        return wanted ? 0 : answeredAt + Math.min(HEARTBEAT, pause) - now;
    }

    void ask(long now) {
        underWay = true;
        wanted = false;
        askedAt = now;
    }

    /** Returns when it was asked. */
    long answered(long now) {
        underWay = false;
        everAnswered = true;
        answeredAt = now;
        lastAnsweredAskedAt = askedAt;
        return askedAt;
    }

    boolean hasAnswered() {
        return everAnswered;
    }

    /** When the latest answer was asked for. */
    long answerAskedAt() {
        return lastAnsweredAskedAt;
    }

    boolean hasAnswerAskedAfter(long time) {
        return everAnswered && lastAnsweredAskedAt - time > 0;
    }

    long silence(long now) {
        return underWay ? now - askedAt : 0;
    }

    boolean isSilent(long now) {
        return silence(now) > SILENT;
    }
}
