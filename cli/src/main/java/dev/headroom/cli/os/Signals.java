package dev.headroom.cli.os;

import java.io.IOException;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.slf4j.LoggerFactory;

/** Receives the process's signals. */
public final class Signals {
    /** JNA frees a callback that nothing refers to. */
    private static final List<Libc.SignalHandler> NATIVE_HANDLERS = new CopyOnWriteArrayList<>();

    private Signals() {}

    /** The receiver runs on any thread, and should do no more than queue the signal. */
    public static void receive(Consumer<Signal> receiver, Signal... signals) {
        for (Signal signal : signals) {
            Runnable handler = () -> receiver.accept(signal);
            if (!(signal == Signal.QUIT ? handleQuit(handler) : handle(signal, handler))) {
                LoggerFactory.getLogger(Signals.class)
                        .warn("SIG{} will have no effect: it is ignored or reserved in this process", signal);
            }
        }
    }

    /** sun.misc.Signal is the JDK's only way to do this, and naming it draws a warning that cannot be suppressed. */
    private static boolean handle(Signal signal, Runnable handler) {
        if (signal == Signal.USR2 && System.getenv("_JAVA_SR_SIGNUM") == null) {
            // The JVM suspends threads with it, unless the launcher has given it another.
            return false;
        }
        try {
            Class<?> signalType = Class.forName("sun.misc.Signal");
            Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
            Object adapter = Proxy.newProxyInstance(
                    Signals.class.getClassLoader(), new Class<?>[] {handlerType}, (self, method, args) -> {
                        if (!method.getName().equals("handle")) {
                            return method.invoke(signal, args);
                        }
                        handler.run();
                        return null;
                    });
            Object previous = signalType
                    .getMethod("handle", signalType, handlerType)
                    .invoke(null, signalType.getConstructor(String.class).newInstance(signal.name()), adapter);
            boolean staysIgnored = List.of(Signal.HUP, Signal.INT, Signal.TERM).contains(signal);
            return !(staysIgnored && handlerType.getField("SIG_IGN").get(null).equals(previous));
        } catch (ReflectiveOperationException e) {
            return false;
        }
    }

    /**
     * HotSpot never lets Java code have SIGQUIT, so its handler is replaced from below. Running Java in a signal handler
     * is safe here: every Java thread blocks this signal, and the kernel gives it to the process's first thread, which
     * holds no lock and only waits for the JVM to end.
     */
    private static boolean handleQuit(Runnable handler) {
        Libc.SignalHandler nativeHandler = number -> handler.run();
        NATIVE_HANDLERS.add(nativeHandler);
        try {
            Libc.load().signal(Signal.QUIT.number(), nativeHandler);
            return true;
        } catch (IOException e) {
            LoggerFactory.getLogger(Signals.class).warn(e.getMessage());
            return false;
        }
    }
}
