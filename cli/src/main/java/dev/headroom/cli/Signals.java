package dev.headroom.cli;

import java.lang.reflect.Proxy;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.slf4j.LoggerFactory;

/** Turns the process's signals into a queue, so that one thread deals with them in order. */
final class Signals {
    enum Signal {
        HUP,
        INT,
        TERM
    }

    private Signals() {}

    static BlockingQueue<Signal> receive(Signal... signals) {
        BlockingQueue<Signal> received = new LinkedBlockingQueue<>();
        for (Signal signal : signals) {
            if (!handle(signal, received)) {
                LoggerFactory.getLogger(Signals.class)
                        .warn("SIG{} will have no effect: it is ignored or reserved in this process", signal);
            }
        }
        return received;
    }

    /** sun.misc.Signal is the JDK's only way to do this, and naming it draws a warning that cannot be suppressed. */
    private static boolean handle(Signal signal, BlockingQueue<Signal> received) {
        try {
            Class<?> signalType = Class.forName("sun.misc.Signal");
            Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
            Object handler = Proxy.newProxyInstance(
                    Signals.class.getClassLoader(),
                    new Class<?>[] {handlerType},
                    (self, method, args) ->
                            method.getName().equals("handle") ? received.add(signal) : method.invoke(signal, args));
            Object previous = signalType
                    .getMethod("handle", signalType, handlerType)
                    .invoke(null, signalType.getConstructor(String.class).newInstance(signal.name()), handler);
            return !handlerType.getField("SIG_IGN").get(null).equals(previous);
        } catch (ReflectiveOperationException e) {
            return false;
        }
    }
}
