package dev.headroom.core.settings;

import java.util.function.Function;

/**
 * The values that a setting takes, and how they are written.
 *
 * @param allowed completes "Allowed: …"
 * @param parser throws {@link InvalidValue} for anything else
 * @param printer writes a value as TOML, with any secret in it hidden
 */
public record ValueType<T>(Form form, String allowed, Function<String, T> parser, Function<T, String> printer) {
    /** What the readers of files need to know about a value before it is parsed. */
    public enum Form {
        PLAIN,
        /** Separated by commas, or a TOML array. */
        LIST,
        /** Taken exactly as written, and never repeated in an error. */
        SECRET
    }

    T parse(String text) {
        return parser.apply(form == Form.SECRET ? text : text.strip());
    }

    /** Also accepts {@code word}, which stands for {@code value}. */
    public ValueType<T> or(String word, T value, String meaning) {
        return new ValueType<>(
                form,
                allowed + ", or " + word + " for " + meaning,
                text -> text.equalsIgnoreCase(word) ? value : parser.apply(text),
                printer);
    }
}
