package dev.headroom.core.settings;

import dev.headroom.core.settings.ValueType.Form;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A URL for the JDBC pool, which takes all that its driver does as well as all that the proxy does.
 *
 * @param parsed null if the text is in the driver's own form, and so is the driver's to read
 */
public record DriverUrl(String text, @Nullable DatabaseUrl parsed) {
    /** The driver logs a URL with any other number of slashes, password and all. */
    private static final Pattern DRIVER_FORM = Pattern.compile("jdbc:postgresql:(//[^/?@]*/)?[^/?@]*(\\?.*)?");

    private static final String ALLOWED =
            "postgres://USER:PASSWORD@HOST:PORT/DATABASE, or any jdbc:postgresql: URL that the driver takes";

    public static final ValueType<DriverUrl> TYPE =
            new ValueType<>(Form.SECRET, ALLOWED, DriverUrl::of, DriverUrl::toString);

    /** For a URL whose database is never used, and so may be left out. */
    public static final ValueType<DriverUrl> SERVER_TYPE = new ValueType<>(
            Form.SECRET,
            ALLOWED,
            text -> of(text.strip().replaceFirst("^([\\w:]+//[^/?]*)/?(?=\\?|$)", "$1/postgres")),
            DriverUrl::toString);

    /** Throws {@link InvalidValue} if it is no PostgreSQL URL. */
    public static DriverUrl of(String text) {
        String url = text.strip();
        return new DriverUrl(url, DRIVER_FORM.matcher(url).matches() ? null : new UrlParser(url).parse());
    }

    /** Hides the password, and the driver's parameters, any of which may be a secret. */
    @Override
    public String toString() {
        return parsed != null ? parsed.toString() : text.replaceFirst("\\?.*", "?" + ValueTypes.HIDDEN);
    }
}
