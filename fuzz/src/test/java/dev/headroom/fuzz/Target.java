package dev.headroom.fuzz;

import java.io.IOException;
import java.util.List;

/** A parser, and what must hold for it whatever the input. */
interface Target extends AutoCloseable {
    /** Where fuzzing starts. Each character is one byte. */
    List<String> seeds();

    /** Throws if the parser has a fault. Refusing the input in the proper way is none. */
    void check(byte[] input) throws Exception;

    @Override
    default void close() throws IOException {}
}
