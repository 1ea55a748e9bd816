package dev.headroom.core.report;

import java.util.Map;

/** An argument of a log line whose parts a structured log also shows one by one. */
public interface LogFields {
    /** Each value is a string, a number or a list of strings. */
    Map<String, Object> fields();
}
