package dev.headroom.cli.os;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Goes into the background. A JVM cannot fork, so it starts its own command again. The copy keeps standard error until
 * it serves, so whoever started it sees why it failed and gets its exit code.
 */
public final class Daemon {
    private static final String PROPERTY = "headroom.detached";
    private static final String READY = "ready";
    private static final int O_RDWR = 2;

    private Daemon() {}

    public static boolean isCopy() {
        return Boolean.getBoolean(PROPERTY);
    }

    /** Returns 0 once the copy is ready, or the copy's exit code. */
    public static int startCopy(Class<?> main, List<String> arguments) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(List.of("-D" + PROPERTY + "=true", "-cp", System.getProperty("java.class.path")));
        command.add(main.getName());
        command.addAll(arguments);
        ProcessBuilder builder = new ProcessBuilder(command).redirectError(Redirect.INHERIT);
        // Their options are among the input arguments already.
        builder.environment().keySet().removeAll(List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"));
        Process copy = Children.start(builder);
        return copy.inputReader().lines().anyMatch(READY::equals) ? 0 : copy.waitFor();
    }

    /**
     * Called by the copy: leaves the terminal, and lets the original exit.
     *
     * @param keepsLogging standard error stays as it is, for a service manager's journal
     */
    public static void detach(boolean keepsLogging) throws IOException {
        Libc libc = Libc.load();
        libc.check(libc.setsid(), "cannot leave the terminal's session");
        int nowhere = libc.check(libc.open("/dev/null", O_RDWR), "cannot open /dev/null");
        System.out.println(READY);
        System.out.flush();
        for (int fd = 0; fd <= (keepsLogging ? 1 : 2); fd++) {
            libc.dup2(nowhere, fd);
        }
        libc.close(nowhere);
    }
}
