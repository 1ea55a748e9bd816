package dev.headroom.contract.faults;

import java.time.Duration;

/** Something that goes wrong, and who may notice. */
record Fault(String name, Harm harm, Injection injection) {
    interface Injection {
        /** Returns at the moment when the fault is over, from which recovery is timed. */
        void inject(Duration length) throws Exception;
    }

    interface Step {
        void run() throws Exception;
    }

    enum Harm {
        NOBODY,
        THE_EXPOSED,
        ANYBODY;

        /**
         * A fault may cost a connection or a statement, but never explains a protocol or an SQL error. A refusal and a
         * deadlock need no fault: a busy machine is enough.
         */
        boolean explains(boolean exposed, String sqlState) {
            boolean loss = sqlState.matches("08(?!P01).*|57.*");
            return sqlState.matches("53300|40P01") || (loss && (this == ANYBODY || (this == THE_EXPOSED && exposed)));
        }
    }

    static void repeat(Duration length, int pauseMillis, Step step) throws Exception {
        long end = System.nanoTime() + length.toNanos();
        step.run();
        while (System.nanoTime() - end < 0) {
            Thread.sleep(pauseMillis);
            step.run();
        }
    }
}
