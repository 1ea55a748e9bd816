package dev.headroom.proxy.admin;

import dev.headroom.core.queries.Throttle;
import dev.headroom.core.settings.SettingsException;
import dev.headroom.proxy.config.ThrottleSettings;
import java.util.Optional;

/** Lets a fuzz target reach the console's parser, which is private to this package. */
public final class ConsoleLines {
    private ConsoleLines() {}

    /** Empty if the line is refused, or defines none. */
    public static Optional<Throttle> throttleIn(String text) {
        try {
            CommandLine line = CommandLine.parse(text);
            return Optional.ofNullable(line.argument())
                    .map(name -> ThrottleSettings.throttle(name, line.pairs(), null));
        } catch (CommandError | SettingsException refused) {
            return Optional.empty();
        }
    }
}
