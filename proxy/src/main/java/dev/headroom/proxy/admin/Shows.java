package dev.headroom.proxy.admin;

import dev.headroom.core.queries.QueryRow;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.SqlState;
import java.util.List;
import java.util.Locale;

/** Finds the table that a SHOW names. */
final class Shows {
    private static final String USAGE = """

            \tSHOW DATABASES|USERS|POOLS|CLIENTS|SERVERS|SOCKETS|ACTIVE_SOCKETS
            \tSHOW STATS|STATS_TOTALS|STATS_AVERAGES|TOTALS
            \tSHOW TENANTS|HOLDERS|PINS|ADMISSION|CAPS|BATCHING|FLEET|CONNECT_ERRORS
            \tSHOW QUERIES|TAGS|APPLICATIONS [1m|5m|total] [LIMIT rows]
            \tSHOW WAITERS|THROTTLES|RUNNING|REPLICAS
            \tSHOW PEERS|PEER_POOLS|DNS_HOSTS|DNS_ZONES
            \tSHOW CONFIG|STATE|LISTS|MEM|VERSION|HELP
            \tSET key = value
            \tRELOAD
            \tPAUSE|RESUME|RECONNECT|WAIT_CLOSE|KILL [database]
            \tDISABLE|ENABLE database
            \tKILL_CLIENT id
            \tCANCEL_CLIENTS|KILL_CLIENTS filter
            \tTHROTTLE name filter max_connections=count [dry_run=on]
            \t  where a filter is one or more of tag|query|application_name|user|database='value'
            \tUNTHROTTLE name
            \tSHUTDOWN [WAIT_FOR_SERVERS|WAIT_FOR_CLIENTS]""";

    private final Controls controls;
    private final ProxyStatus status;
    private final QueryControls queries;

    Shows(ProxyStatus status, Controls controls, QueryControls queries) {
        this.queries = queries;
        this.status = status;
        this.controls = controls;
    }

    CommandResult show(CommandLine request) {
        return request.keyword().equals("HELP")
                ? CommandResult.done("SHOW")
                        .withNotice(ErrorResponse.notice(SqlState.SUCCESSFUL_COMPLETION, "Console usage")
                                .detail(USAGE))
                : CommandResult.rows(table(request));
    }

    ShowTable<?> table(CommandLine request) {
        return switch (request.keyword()) {
            case "STATS" -> StatsTables.stats(status.databases());
            case "STATS_TOTALS" -> StatsTables.statsTotals(status.databases());
            case "STATS_AVERAGES" -> StatsTables.statsAverages(status.databases());
            case "TOTALS" -> StatsTables.totals(status.databases());
            case "CLIENTS" -> SocketTables.clients(status);
            case "SERVERS" -> SocketTables.servers(status);
            case "SOCKETS" -> SocketTables.sockets(status, false);
            case "ACTIVE_SOCKETS" -> SocketTables.sockets(status, true);
            case "POOLS" -> new PoolTables(status, controls).pools();
            case "DATABASES" -> new PoolTables(status, controls).databases();
            case "USERS" -> new PoolTables(status, controls).users();
            case "LISTS" -> new PoolTables(status, controls).lists();
            case "TENANTS" -> TenantTables.tenants(status);
            case "PINS" -> TenantTables.pins(status);
            case "HOLDERS" -> TenantTables.holders(status);
            case "QUERIES" -> QueryTables.statistics(QueryRow.By.QUERY, request, queries, status);
            case "TAGS" -> QueryTables.statistics(QueryRow.By.TAG, request, queries, status);
            case "APPLICATIONS" -> QueryTables.statistics(QueryRow.By.APPLICATION, request, queries, status);
            case "WAITERS" -> QueryTables.waiters(queries);
            case "THROTTLES" -> QueryTables.throttles(queries);
            case "ADMISSION" -> LimitTables.admission(status);
            case "RUNNING" -> LimitTables.running(status);
            case "REPLICAS" -> LimitTables.replicas(status);
            case "CAPS" -> LimitTables.caps(status.config(), status);
            case "CONNECT_ERRORS" -> TenantTables.connectErrors(status.connectErrors());
            case "BATCHING" -> TenantTables.batching(status);
            case "FLEET" -> TenantTables.fleet(status.fleetStanding());
            case "PEERS" -> ProcessTables.peers(status);
            case "PEER_POOLS" -> ProcessTables.peerPools(status);
            case "DNS_HOSTS" -> ProcessTables.dnsHosts(status);
            case "DNS_ZONES" -> ProcessTables.dnsZones();
            case "CONFIG" -> ProcessTables.config(status);
            case "STATE" -> ProcessTables.state(controls);
            case "MEM" -> ProcessTables.memory();
            case "VERSION" -> single("version", Version.line());
            case "FDS" -> throw Commands.noOnlineRestart("SHOW FDS");
            default -> driverSetting(request);
        };
    }

    private static ShowTable<?> driverSetting(CommandLine request) {
        String value = DriverSettings.value(request.keyword());
        if (value == null) {
            throw request.invalid();
        }
        return single(request.keyword().toLowerCase(Locale.ROOT), value);
    }

    private static ShowTable<?> single(String column, String value) {
        return new ShowTable<>(List.of(value)).text(column, row -> row);
    }
}
