package dev.headroom.proxy.config;

import static java.util.Map.entry;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The keys of [pgbouncer] that no setting declares. To support one, declare a setting with that key in
 * {@link dev.headroom.core.settings.Setting#inIni}, and take it out of here.
 */
final class UnusedIniKeys {
    /** Keys that work around something that Headroom does not have, with the reason. */
    static final Map<String, String> MEANINGLESS = Map.ofEntries(
            entry("ignore_startup_parameters", "every startup parameter is accepted"),
            entry("track_extra_parameters", "every startup parameter is tracked"),
            entry("pkt_buf", "buffers size themselves"),
            entry("sbuf_loopcnt", "the event loops share their time out themselves"),
            entry("autodb_idle_timeout", "a database that * matched has no entry to clean up"),
            entry("service_name", "there is no Windows service"),
            entry("job_name", "there is no Windows service"));

    /** Keys that are not supported yet, except with a value that asks for what happens anyway. */
    static final Map<String, List<String>> HARMLESS = Map.ofEntries(
            entry("server_reset_query", List.of("DISCARD ALL", "")),
            entry("unix_socket_dir", List.of("")),
            entry("client_tls_sslmode", List.of("disable")),
            entry("server_tls_sslmode", List.of("disable")));

    /** Keys that are not supported yet, except with 0, which switches the feature off. */
    static final List<String> OFF_AT_ZERO = words("""
            application_name_add_host client_idle_timeout disable_pqexec dns_zone_check_period idle_transaction_timeout
            log_connections log_disconnections log_stats max_db_client_connections max_db_connections
            max_user_client_connections max_user_connections min_pool_size peer_id query_timeout query_wait_notify
            reserve_pool_size server_fast_close server_reset_query_always server_round_robin so_reuseport syslog
            tcp_keepcnt tcp_keepidle tcp_keepintvl tcp_socket_buffer tcp_user_timeout transaction_timeout verbose
            """);

    static final List<String> NOT_YET = words("""
            admin_users auth_dbname auth_hba_file auth_ident_file auth_ldap_options auth_query auth_user
            cancel_wait_timeout client_tls13_ciphers client_tls_ca_file client_tls_cert_file client_tls_ciphers
            client_tls_dheparams client_tls_ecdhcurve client_tls_key_file client_tls_protocols conffile dns_max_ttl
            dns_nxdomain_ttl log_pooler_errors logfile max_packet_size pidfile reserve_pool_timeout resolv_conf
            scram_iterations server_check_delay server_check_query server_login_retry server_tls13_ciphers
            server_tls_ca_file server_tls_cert_file server_tls_ciphers server_tls_key_file server_tls_protocols
            stats_period stats_users suspend_timeout syslog_facility syslog_ident tcp_defer_accept tcp_keepalive
            unix_socket_group unix_socket_mode user
            """);

    private UnusedIniKeys() {}

    private static List<String> words(String text) {
        return List.of(text.strip().split("\\s+", -1));
    }

    static List<String> all() {
        return Stream.of(MEANINGLESS.keySet(), HARMLESS.keySet(), OFF_AT_ZERO, NOT_YET)
                .flatMap(keys -> keys.stream().sorted())
                .toList();
    }

    /** Why the key can be left aside with this value, if it can. */
    static Optional<String> whyNeedless(String key, String value) {
        String plain = value.toUpperCase(Locale.ROOT).replaceAll("[;\\s]+", " ").strip();
        boolean harmless = OFF_AT_ZERO.contains(key)
                ? plain.matches("0+(\\.0*)?")
                : HARMLESS.getOrDefault(key, List.of()).stream().anyMatch(plain::equalsIgnoreCase);
        return harmless
                ? Optional.of("this value asks for nothing more than it does anyway")
                : Optional.ofNullable(MEANINGLESS.get(key));
    }
}
