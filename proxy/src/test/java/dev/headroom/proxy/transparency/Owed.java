package dev.headroom.proxy.transparency;

import java.util.ArrayDeque;

/** Follows the protocol's rules on which messages are still to be answered, so that nobody has to wait for silence. */
final class Owed {
    private final ArrayDeque<Character> sent = new ArrayDeque<>();
    private boolean skipping;
    private boolean copying;
    private char answering;

    void sent(char type) {
        sent.add(type);
    }

    /** Whether a reply will come without anything more being sent. */
    boolean isDue() {
        while (copying && !sent.isEmpty()) {
            copying = "dHS".indexOf(sent.remove()) >= 0;
        }
        while (answering == 0 && !sent.isEmpty()) {
            char next = sent.remove();
            skipping &= next != 'S';
            answering = skipping || "Hdcf".indexOf(next) >= 0 ? 0 : next;
        }
        return answering != 0
                && !copying
                && (endsWithReady(answering) || sent.stream().anyMatch(type -> type == 'H' || endsWithReady(type)));
    }

    boolean isNothing() {
        return answering == 0 && sent.isEmpty();
    }

    void received(char type) {
        copying = type == 'G';
        if (endsWithReady(answering) ? type == 'Z' : "123TnCIsE".indexOf(type) >= 0) {
            skipping = type == 'E';
            answering = 0;
        }
    }

    private static boolean endsWithReady(char request) {
        return request == 'Q' || request == 'S' || request == 'F';
    }
}
