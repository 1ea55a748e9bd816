package dev.headroom.cli.os;

import java.io.IOException;

/** Starts other programs. */
public final class Children {
    private Children() {}

    /** Before Java 20 a child inherits the mask of the thread that starts it, and would never see SIGQUIT. */
    public static Process start(ProcessBuilder builder) throws IOException {
        Libc libc = Libc.load();
        libc.sigrelse(Signal.QUIT.number());
        try {
            return builder.start();
        } finally {
            libc.sighold(Signal.QUIT.number());
        }
    }

    /** Whether the keys of a terminal signal this process, and so its children too. */
    public static boolean shareTerminal() throws IOException {
        Libc libc = Libc.load();
        for (int fd = 0; fd <= 2; fd++) {
            if (libc.tcgetpgrp(fd) == libc.getpgrp()) {
                return true;
            }
        }
        return false;
    }
}
