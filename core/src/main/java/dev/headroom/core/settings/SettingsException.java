package dev.headroom.core.settings;

import java.util.List;

/** Settings that cannot be used. Each problem says where it is, what is wrong and what is allowed, and holds no secret. */
public final class SettingsException extends RuntimeException {
    private final List<String> problems;

    public SettingsException(String problem) {
        this(List.of(problem));
    }

    SettingsException(List<String> problems) {
        super(String.join("\n", problems));
        this.problems = List.copyOf(problems);
    }

    public List<String> problems() {
        return problems;
    }
}
