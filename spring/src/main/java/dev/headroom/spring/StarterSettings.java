package dev.headroom.spring;

import dev.headroom.core.settings.InvalidValue;
import dev.headroom.core.settings.JdbcSettings;
import dev.headroom.core.settings.Schema;
import dev.headroom.core.settings.Setting;
import dev.headroom.core.settings.ValueType;
import dev.headroom.core.settings.ValueType.Form;
import dev.headroom.core.settings.ValueTypes;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/** The settings that only the starter has, and the name that each setting has as a Spring property. */
final class StarterSettings {
    static final String PREFIX = "headroom";

    static final Setting<Boolean> ENABLED = Setting.of(
            "enabled",
            ValueTypes.bool(),
            "true",
            "Whether Headroom supplies the DataSource. If not, Boot chooses a pool.");

    static final Setting<String> TENANT_HEADER = Setting.of(
            "web.tenant_header",
            new ValueType<>(Form.PLAIN, "the name of an HTTP header", StarterSettings::headerName, name -> name),
            null,
            "The header that names a request's tenant. Without this, or a RequestTenantResolver bean, every request is"
                    + " for the default tenant.");

    static final Setting<Pattern> TENANT_PATTERN = Setting.of(
            "web.tenant_pattern",
            new ValueType<>(Form.PLAIN, "a regular expression", StarterSettings::pattern, Pattern::pattern),
            null,
            "The tenants that the header may name. It is required where a name is simply a database.");

    static final Setting<Boolean> PROBLEM_REPLIES = Setting.of(
            "web.problem_replies",
            ValueTypes.bool(),
            "true",
            "Whether saturation and outages are answered with 503, and an unknown tenant with 404, ahead of the"
                    + " application's exception handlers.");

    static final Schema SCHEMA =
            JdbcSettings.DRIVER_SCHEMA.plus(ENABLED, TENANT_HEADER, TENANT_PATTERN, PROBLEM_REPLIES);

    private StarterSettings() {}

    static String property(Setting<?> setting) {
        return PREFIX + "." + setting.key().replace('_', '-');
    }

    private static String headerName(String text) {
        if (!text.matches("[\\w-]+")) {
            throw new InvalidValue();
        }
        return text;
    }

    private static Pattern pattern(String text) {
        try {
            return Pattern.compile(text);
        } catch (PatternSyntaxException e) {
            throw new InvalidValue("is not valid (" + e.getDescription() + ")");
        }
    }
}
