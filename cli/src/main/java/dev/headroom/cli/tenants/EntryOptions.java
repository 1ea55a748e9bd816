package dev.headroom.cli.tenants;

import dev.headroom.core.tenancy.SecretReference;
import dev.headroom.core.tenancy.TenantEntry;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The arguments that describe a tenant. */
final class EntryOptions {
    @Parameters(paramLabel = "NAME", description = "What clients and applications call the tenant.")
    String name = "";

    @Option(
            names = "--database",
            paramLabel = "DATABASE",
            description = "Its database on the default tenant's server. The default is NAME.")
    @Nullable
    String database;

    @Option(names = "--url", paramLabel = "URL", description = "Its database on another server, with no password.")
    @Nullable
    String url;

    @Option(names = "--user", paramLabel = "ROLE", description = "The role that connects to it.")
    @Nullable
    String user;

    @Option(
            names = "--password-from",
            paramLabel = "REFERENCE",
            description = "env:VARIABLE or file:/absolute/path, read by each process that connects.")
    @Nullable
    String password;

    @Option(
            names = "--override",
            paramLabel = "KEY=VALUE",
            description = "A setting of its own, such as max_connections=8. May be repeated.")
    Map<String, String> overrides = new LinkedHashMap<>();

    TenantEntry entry() {
        return new TenantEntry(
                name,
                database == null && url == null ? name : database,
                url,
                user,
                password == null ? null : new SecretReference(password),
                overrides);
    }
}
