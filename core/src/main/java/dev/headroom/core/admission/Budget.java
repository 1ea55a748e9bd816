package dev.headroom.core.admission;

import org.jspecify.annotations.Nullable;

/**
 * A cap that somebody else sets from moment to moment, and that gives a permit for each connection. Admission calls it
 * under its locks, when a connection is dialled, opens or is gone, and at each tick. A lease never does.
 */
public interface Budget {
    /**
     * Why a request got no permit.
     *
     * @param limit completes "tenant acme: …"
     */
    record Shortage(
            Refusal.Kind kind,
            String limit,
            String remedy,
            @Nullable Exception cause) {}

    /** The connections that the pools may hold together. They shed what is above it. */
    int limit();

    int permits();

    /** Uses up a permit. The connection must end in {@link #gone}. */
    boolean tryDial(long now);

    void opened();

    void gone(boolean hadOpened);

    /**
     * Tells it what the pools ask for together.
     *
     * @param wanted connections for their recent peaks
     * @param useful those, and the idle ones and minimums that they would keep if nobody else wanted the places
     */
    void ask(int wanted, int useful);

    Shortage shortage();
}
