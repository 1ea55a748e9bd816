package dev.headroom.cli.os;

import com.sun.jna.Callback;
import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.NativeLong;
import com.sun.jna.Pointer;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The C library. Only constants and layouts that Linux and macOS share are used, unless a caller says otherwise. */
interface Libc extends Library {
    interface SignalHandler extends Callback {
        void handle(int signal);
    }

    /** Fails where JNA's native part cannot be loaded, as from a temporary directory mounted noexec */
    static Libc load() throws IOException {
        // Otherwise JNA runs ldconfig to find libraries, and this one is in the process already.
        System.setProperty("jna.platform.library.path", "");
        // Where Netty unpacks its library too. JNA's own choice is the home directory, which a service may not have.
        System.getProperties().putIfAbsent("jna.tmpdir", System.getProperty("java.io.tmpdir"));
        try {
            return Native.load(Libc.class);
        } catch (LinkageError e) {
            throw new IOException("cannot call the C library: " + e.getMessage(), e);
        }
    }

    /** Passes on what a call returned, unless that is its sign of failure. */
    default int check(int result, String failure) throws IOException {
        if (result < 0) {
            throw new IOException(failure + ": " + strerror(Native.getLastError()));
        }
        return result;
    }

    String strerror(int errno);

    @Nullable
    Pointer signal(int signal, SignalHandler handler);

    int sighold(int signal);

    int sigrelse(int signal);

    int kill(int pid, int signal);

    int getpgrp();

    int tcgetpgrp(int fd);

    int setsid();

    @Nullable
    Pointer getpwnam(String name);

    int geteuid();

    int setgroups(NativeLong count, int[] groups);

    int setgid(int gid);

    int setuid(int uid);

    int open(String path, int flags);

    int dup2(int from, int to);

    int close(int fd);

    int socket(int domain, int type, int protocol);

    int sendto(int fd, byte[] message, NativeLong length, int flags, byte[] address, int addressLength);

    void openlog(Pointer ident, int options, int facility);

    void syslog(int priority, String format, Object... arguments);
}
