package dev.headroom.proxy.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.headroom.core.settings.InvalidValue;
import dev.headroom.core.settings.Placeholder;
import dev.headroom.core.settings.Spelling;
import dev.headroom.proxy.config.FieldFile.Word;
import dev.headroom.proxy.config.LdapOptions.Scope;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the options of an ldap line. No error repeats a value, since one of them is a password. */
final class LdapSyntax {
    private static final List<String> NAMES = List.of(
            "ldapurl",
            "ldapserver",
            "ldapport",
            "ldapscheme",
            "ldaptls",
            "ldapprefix",
            "ldapsuffix",
            "ldapbasedn",
            "ldapbinddn",
            "ldapbindpasswd",
            "ldapsearchattribute",
            "ldapsearchfilter");
    private static final List<String> FOR_SEARCH = NAMES.subList(NAMES.indexOf("ldapbasedn"), NAMES.size());
    private static final Pattern URL =
            Pattern.compile("(?i)(?<ldapscheme>ldaps?)://(?<ldapserver>\\[[^]]++]|[^:/?]*+)(?::(?<ldapport>\\d++))?"
                    + "(?:/(?<ldapbasedn>[^?]*+)(?:\\?(?<ldapsearchattribute>[^?,]*+)[^?]*+"
                    + "(?:\\?(?<scope>base|one|sub|)(?:\\?(?<ldapsearchfilter>[^?]*+))?)?)?)?");

    private final Map<String, String> options = new HashMap<>();

    private LdapSyntax() {}

    /** @throws InvalidValue with a whole sentence */
    static LdapOptions parse(List<Word> words) {
        LdapSyntax syntax = new LdapSyntax();
        words.forEach(word -> syntax.accept(word.text()));
        return syntax.options();
    }

    private void accept(String option) {
        String[] halves = option.split("=", 2);
        String name = halves[0].toLowerCase(Locale.ROOT);
        if (halves.length == 1 || !NAMES.contains(name)) {
            throw new InvalidValue(
                    "an LDAP option is unknown, or is not name=value. Put a value with spaces or commas in double quotes. "
                            + Spelling.nearest(name, NAMES)
                                    .map(meant -> "Did you mean " + meant + "?")
                                    .orElse("Allowed: " + String.join(", ", NAMES) + "."));
        }
        if (Placeholder.isIn(halves[1], name.equals("ldapbindpasswd"))) {
            throw new InvalidValue(name + " " + Placeholder.PREDICATE + ".");
        }
        if (name.equals("ldapurl")) {
            acceptUrl(halves[1]);
        } else {
            options.put(name, halves[1]);
        }
    }

    private void acceptUrl(String text) {
        Matcher url = URL.matcher(text);
        if (!url.matches()) {
            throw new InvalidValue(
                    "ldapurl is not of the form ldap[s]://HOST[:PORT]/BASEDN[?ATTRIBUTE[?SCOPE[?FILTER]]].");
        }
        options.put("scope", "base");
        for (String part : List.of(
                "ldapscheme",
                "ldapserver",
                "ldapport",
                "ldapbasedn",
                "ldapsearchattribute",
                "scope",
                "ldapsearchfilter")) {
            String escaped = url.group(part);
            if (escaped != null && !escaped.isEmpty()) {
                try {
                    options.put(part, URLDecoder.decode(escaped.replace("+", "%2B"), UTF_8));
                } catch (IllegalArgumentException e) {
                    throw new InvalidValue("ldapurl has a % that is not followed by two hexadecimal digits.");
                }
            }
        }
    }

    private LdapOptions options() {
        String servers = options.getOrDefault("ldapserver", "")
                .replaceAll("[\\[\\]]", "")
                .strip();
        if (servers.isEmpty()) {
            throw new InvalidValue("ldap needs ldapserver, or an ldapurl with a host.");
        }
        requireOneWay();
        boolean ldaps =
                value("ldapscheme", "ldap", "(?i)ldaps?", "ldap or ldaps").equalsIgnoreCase("ldaps");
        int port = Integer.parseInt(value("ldapport", ldaps ? "636" : "389", "[1-9]\\d{0,3}|[1-6]\\d{4}", "a port"));
        if (port > 65_535) {
            throw new InvalidValue("ldapport must be a port.");
        }
        String attribute = value("ldapsearchattribute", "uid", "[\\w.;-]+", "the name of an attribute");
        String filter = options.getOrDefault("ldapsearchfilter", attribute + "=$username");
        return new LdapOptions(
                List.of(servers.split("\\s+", -1)),
                port,
                ldaps,
                value("ldaptls", "0", "[01]", "0 or 1").equals("1"),
                options.getOrDefault("ldapprefix", ""),
                options.getOrDefault("ldapsuffix", ""),
                options.get("ldapbasedn"),
                options.get("ldapbinddn"),
                options.get("ldapbindpasswd"),
                filter.startsWith("(") ? filter : "(" + filter + ")",
                Scope.valueOf(options.getOrDefault("scope", "sub").toUpperCase(Locale.ROOT)));
    }

    private void requireOneWay() {
        boolean simple = options.containsKey("ldapprefix") || options.containsKey("ldapsuffix");
        if (simple ? FOR_SEARCH.stream().anyMatch(options::containsKey) : !options.containsKey("ldapbasedn")) {
            throw new InvalidValue(
                    "ldap needs either ldapprefix and ldapsuffix, or ldapbasedn and the options of a search, and not both.");
        }
        if (options.containsKey("ldapsearchattribute") && options.containsKey("ldapsearchfilter")) {
            throw new InvalidValue("ldapsearchattribute and ldapsearchfilter cannot be used together.");
        }
    }

    private String value(String name, String fallback, String pattern, String allowed) {
        String value = options.getOrDefault(name, fallback);
        if (!value.matches(pattern)) {
            throw new InvalidValue(name + " must be " + allowed + ".");
        }
        return value;
    }
}
