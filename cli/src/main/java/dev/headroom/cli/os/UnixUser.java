package dev.headroom.cli.os;

import com.sun.jna.Native;
import com.sun.jna.NativeLong;
import com.sun.jna.Pointer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Gives up root. */
public final class UnixUser {
    private UnixUser() {}

    /** Moves every thread to the user and its primary group alone, for good. */
    public static void become(String name) throws IOException {
        Libc libc = Libc.load();
        Pointer entry = libc.getpwnam(name);
        if (entry == null) {
            throw new IOException("there is no user " + name + " to switch to");
        }
        // A struct passwd starts with two strings and the two ids.
        int uid = entry.getInt(2L * Native.POINTER_SIZE);
        int gid = entry.getInt(2L * Native.POINTER_SIZE + Integer.BYTES);
        if (libc.geteuid() == uid) {
            return;
        }
        openEveryJar();
        String failure = "cannot switch to the user " + name;
        libc.check(libc.setgroups(new NativeLong(1), new int[] {gid}), failure);
        libc.check(libc.setgid(gid), failure);
        libc.check(libc.setuid(uid), failure);

        Path runtime = Path.of(System.getProperty("java.home"));
        if (!Files.isReadable(runtime.resolve("lib"))) {
            throw new IOException("the user " + name + " cannot read the Java runtime in " + runtime);
        }
    }

    /** A jar is opened when it is first searched, and stays open. The new user may not be allowed to open it. */
    private static void openEveryJar() {
        ClassLoader.getSystemResource("in-no-jar");
    }
}
