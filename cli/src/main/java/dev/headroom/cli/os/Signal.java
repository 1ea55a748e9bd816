package dev.headroom.cli.os;

import com.sun.jna.Platform;
import java.io.IOException;

/** The signals that Headroom takes or passes on. */
public enum Signal {
    HUP(1, 1),
    INT(2, 2),
    QUIT(3, 3),
    TERM(15, 15),
    USR1(10, 30),
    USR2(12, 31),
    ALRM(14, 14),
    TSTP(20, 18),
    CONT(18, 19),
    TTIN(21, 21),
    TTOU(22, 22),
    WINCH(28, 28);

    private final int onLinux;
    private final int onBsd;

    Signal(int onLinux, int onBsd) {
        this.onLinux = onLinux;
        this.onBsd = onBsd;
    }

    int number() {
        return Platform.isLinux() ? onLinux : onBsd;
    }

    /** Does nothing to a process that has ended. */
    public void sendTo(ProcessHandle process) throws IOException {
        Libc libc = Libc.load();
        if (process.isAlive() && libc.kill(Math.toIntExact(process.pid()), number()) < 0 && process.isAlive()) {
            throw new IOException("may not send SIG" + this + " to process " + process.pid());
        }
    }
}
