package dev.headroom.sql;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a client's value may do if a routine splices it into dynamic SQL, of which only the constant pieces are known. */
public final class Splices {
    /** The quotes are doubled once for each string that the call stands in. */
    private static final Pattern SETTER =
            Pattern.compile("(?i)set_config\"?(?:\\s*+\\(\\s*+'++([\\w.]++)'++\\s*+,)?|update\\s++pg_settings");

    private Splices() {}

    /** Whether a statement with these effects may splice its values in. */
    public static boolean arePossible(Effects effects) {
        return effects.has(Effect.DYNAMIC) && effects.has(Effect.RUNS_ROUTINE);
    }

    /** Takes a value, or a statement with the values in it. Only settings need finding: other state can be listed. */
    public static Effects effectsOf(String raw) {
        Effects effects = Effects.NONE;
        for (Matcher setter = SETTER.matcher(raw); setter.find() && !effects.has(Effect.UNKNOWN); ) {
            String name = setter.group(1);
            effects = effects.with(name == null ? Effects.ofUnnamedSetting(false) : Effects.ofSetting(name, false));
        }
        return effects;
    }
}
