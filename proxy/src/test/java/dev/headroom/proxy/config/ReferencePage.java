package dev.headroom.proxy.config;

import dev.headroom.core.settings.Schema;
import dev.headroom.core.settings.Setting;
import dev.headroom.core.settings.Setting.IniForm;
import org.jspecify.annotations.Nullable;

/** Writes a schema as Markdown, with one heading for each setting. */
final class ReferencePage {
    private ReferencePage() {}

    static String of(Schema schema) {
        StringBuilder page = new StringBuilder();
        for (Setting<?> setting : schema.settings()) {
            page.append("### ").append(setting.key()).append("\n\n");
            page.append(setting.help())
                    .append(setting.needsRestart() ? " A change needs a restart." : "")
                    .append("\n\n");
            page.append("- Allowed: ").append(setting.type().allowed()).append('\n');
            page.append("- Default: ").append(code(setting.fallback())).append('\n');
            page.append("- Variable: ").append(code(setting.variable())).append('\n');
            IniForm<?> ini = setting.ini();
            if (ini != null) {
                page.append("- In a pgbouncer.ini: ")
                        .append(describe(ini, setting))
                        .append('\n');
            }
            page.append('\n');
        }
        return page.toString();
    }

    private static String describe(IniForm<?> ini, Setting<?> setting) {
        String allowed =
                ini.type().equals(setting.type()) ? "" : " (" + ini.type().allowed() + ")";
        return (ini.key() == null ? "no key" : code(ini.key())) + allowed + ", default " + code(ini.fallback());
    }

    private static String code(@Nullable String text) {
        return text == null ? "unset" : text.isEmpty() ? "empty" : "`" + text + "`";
    }
}
