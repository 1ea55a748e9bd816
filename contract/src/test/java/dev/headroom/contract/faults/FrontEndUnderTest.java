package dev.headroom.contract.faults;

import dev.headroom.contract.faults.ClientLoad.Order;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** A front end in a process of its own, with the load on it. */
interface FrontEndUnderTest extends AutoCloseable {
    record Setting(
            RunPlan plan,
            long seed,
            Random random,
            BankDatabase bank,
            ConnectionCapCheck capCheck,
            ClientHistory history,
            Path directory) {
        ServerFaults serverFaults() {
            return new ServerFaults(bank, capCheck, random);
        }
    }

    /** Busy are the connections that are not idle, and the requests that wait. */
    record Pool(long idle, long busy) {}

    ChildJvm child();

    void order(Order order, Duration duration) throws Exception;

    /** By the front end's own count, for each loaded tenant. */
    Map<String, Pool> pools() throws Exception;

    /** Those that only this front end can have. */
    List<Fault> faults();

    /** Those after which another process serves, which would hide whatever this one has leaked. */
    default List<Fault> replacements() {
        return List.of();
    }

    /** Returns once another process has taken over. */
    void killAndRestart() throws Exception;

    /** What is held that should not be, now that no client is connected. */
    List<String> leaks() throws Exception;

    /** Last checks that the run was what it claims to be, and lines for the report. */
    List<String> conclude() throws Exception;
}
