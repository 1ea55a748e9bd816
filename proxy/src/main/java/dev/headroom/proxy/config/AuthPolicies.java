package dev.headroom.proxy.config;

import static dev.headroom.proxy.config.AuthSettings.HBA_FILE;
import static dev.headroom.proxy.config.AuthSettings.IDENT_FILE;
import static dev.headroom.proxy.config.AuthSettings.LDAP;

import dev.headroom.core.settings.InvalidValue;
import dev.headroom.core.settings.Problems;
import dev.headroom.core.settings.Setting;
import dev.headroom.core.settings.Settings;
import dev.headroom.core.settings.Settings.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** Puts the authentication settings and the files that they name together. */
final class AuthPolicies {
    private final Settings settings;
    private final FileStamps files;
    private final Problems problems;
    private final Value<AuthType> type;
    private final SslMode tls;

    private AuthPolicies(Settings settings, FileStamps files, Problems problems) {
        this.files = files;
        this.settings = settings;
        this.problems = problems;
        type = settings.written(AuthSettings.TYPE).orElseThrow();
        tls = TlsSettings.CLIENT.mode(settings);
    }

    static AuthPolicy read(Settings settings, FileStamps files, Problems problems) {
        AuthPolicies policies = new AuthPolicies(settings, files, problems);
        return new AuthPolicy(policies.hba(), policies.otherwise(), settings.get(AuthSettings.SCRAM_ITERATIONS));
    }

    private AuthRule otherwise() {
        if (type.value() == AuthType.LDAP) {
            return needed(LDAP).flatMap(this::ldap).orElse(AuthRule.REJECT);
        }
        problems.noEffect(settings, LDAP, " unless auth_type is ldap");
        if (type.value() == AuthType.CERT && !tls.atLeast(SslMode.VERIFY_CA)) {
            problems.add(type.origin(), type.spelling() + " = cert needs client_tls_sslmode = verify-full.");
        }
        return type.value() == AuthType.HBA ? AuthRule.REJECT : new AuthRule(type.value(), null, null);
    }

    private Optional<AuthRule> ldap(Value<String> options) {
        try {
            return Optional.of(new AuthRule(
                    AuthType.LDAP,
                    null,
                    LdapSyntax.parse(FieldFile.split(options.value()).remaining())));
        } catch (InvalidValue e) {
            problems.add(options.origin(), options.spelling() + ": " + e.getMessage());
            return Optional.empty();
        }
    }

    private List<HbaRule> hba() {
        if (type.value() != AuthType.HBA) {
            List.of(HBA_FILE, IDENT_FILE)
                    .forEach(file -> problems.noEffect(settings, file, " unless auth_type is hba"));
            return List.of();
        }
        Map<String, IdentMap> maps = new HashMap<>();
        settings.written(IDENT_FILE)
                .ifPresent(file ->
                        FilePaths.read(file, files, problems, path -> maps.putAll(IdentFile.read(path, problems))));
        List<HbaRule> rules = new ArrayList<>();
        needed(HBA_FILE)
                .ifPresent(file -> FilePaths.read(
                        file,
                        files,
                        problems,
                        path -> new HbaFile(maps, problems).read(path, (rule, origin) -> {
                            rules.add(rule);
                            if (rule.kind() == HbaRule.Kind.HOSTSSL && tls == SslMode.DISABLE) {
                                problems.notice(
                                        origin, "this line matches nobody while client_tls_sslmode is disable.");
                            }
                        })));
        if (rules.isEmpty()) {
            problems.throwIfProblems();
            problems.add(
                    settings.written(HBA_FILE).orElseThrow().origin(),
                    "the hba file has no rule, so nobody could log in.");
        }
        return List.copyOf(rules);
    }

    private Optional<Value<String>> needed(Setting<String> setting) {
        Optional<Value<String>> value = settings.written(setting);
        if (value.isEmpty()) {
            problems.add(
                    type.origin(),
                    type.spelling() + " = " + AuthSettings.TYPE.type().write(type.value()) + " needs "
                            + Objects.requireNonNull(setting.ini()).key() + ".");
        }
        return value;
    }
}
