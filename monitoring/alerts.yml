# Prometheus alert rules for Headroom's proxy and JDBC pool. See docs/monitoring.md.
groups:
  - name: headroom
    rules:
      - alert: HeadroomPoolNearlyFull
        expr: |
          sum without (state) (avg_over_time(headroom_pool_connections{state=~"reading|writing"}[10m]))
            / (headroom_pool_size > 0) > 0.8
        for: 10m
        labels: {severity: info}
        annotations:
          summary: 'Tenant {{ $labels.tenant }} uses {{ $value | humanizePercentage }} of its pool.'
          description: A little more load will make requests wait. Run headroom doctor before raising the size.

      # The second condition passes over a quiet tenant whose few requests each open a connection.
      - alert: HeadroomRequestsWaiting
        expr: |
          1 - sum without (le) (rate(headroom_pool_wait_seconds_bucket{le="0.05"}[5m]))
                / rate(headroom_pool_wait_seconds_count[5m]) > 0.05
          and rate(headroom_pool_wait_seconds_sum[5m]) > 0.05
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $value | humanizePercentage }} of the {{ $labels.lane }}s of tenant {{ $labels.tenant }} wait over 50 ms.'
          description: Refusals come next. headroom doctor says which queue is short.

      - alert: HeadroomRequestsRefused
        expr: |
          sum without (lane) (increase(headroom_pool_refusals_total{limit!~"unreachable|rejected|closed"}[5m])) > 0
        labels: {severity: critical}
        annotations:
          summary: 'Requests of tenant {{ $labels.tenant }} are refused at the limit {{ $labels.limit }}.'
          description: The error that clients get names the setting to change.

      - alert: HeadroomDatabaseUnreachable
        expr: sum without (lane, limit) (increase(headroom_pool_refusals_total{limit="unreachable"}[5m])) > 0
        labels: {severity: critical}
        annotations:
          summary: 'Connections to the server of tenant {{ $labels.tenant }} are failing.'
          description: Headroom's log has the cause.

      - alert: HeadroomServerRejectsLogins
        expr: sum without (lane, limit) (increase(headroom_pool_refusals_total{limit="rejected"}[5m])) > 0
        labels: {severity: critical}
        annotations:
          summary: 'The server rejects the logins of tenant {{ $labels.tenant }}.'
          description: A password may have changed, or a role or a database may be gone. Headroom's log has the server's error.

      # A mistyped password does not last long enough.
      - alert: HeadroomLoginsFailing
        expr: increase(headroom_proxy_login_failures_total[3m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Clients keep failing to log in to the proxy.
          description: Headroom's log names each client's user and address.

      # The last token goes on working for a while, so this comes before the logins fail.
      - alert: HeadroomPasswordOverdue
        expr: headroom_password_overdue_seconds > 60
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.source }} has given no password for {{ $value | humanizeDuration }} past its time.'
          description: New connections will fail once the last one expires. Headroom's log has the cause.

      # One rejection is how a rotation is noticed.
      - alert: HeadroomPasswordRejected
        expr: increase(headroom_password_rejections_total[3m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'The server keeps rejecting the password from {{ $labels.source }}.'
          description: Check the source, or lower database.password_refresh if its tokens expire sooner.

      - alert: HeadroomCertificateExpiring
        expr: headroom_proxy_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        labels: {severity: warning}
        annotations:
          summary: 'The certificate in {{ $labels.setting }} has {{ $value | humanizeDuration }} left.'
          description: Replace the file. The proxy takes it up by itself.

      # Whatever its job is called, an instance is Headroom's if it has exported this metric.
      - alert: HeadroomInstanceDown
        expr: up == 0 and on (job, instance) max_over_time(headroom_tenant_residents[1d])
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: 'Instance {{ $labels.instance }} cannot be scraped.'
          description: Its process has ended or hangs, or Prometheus cannot reach it.

      # Service discovery drops a dead instance, which then has no "up" to be 0.
      - alert: HeadroomNoInstances
        expr: count by (job) (max_over_time(headroom_tenant_residents[1d])) unless on (job) up
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: 'Job {{ $labels.job }} has no instance left.'
          description: Prometheus finds none of the instances that it scraped within the last day.

      - alert: HeadroomPinsHoldThePools
        expr: |
          headroom_proxy_pins{reason!="session_mode"}
            / ignoring (reason) group_left () (sum without (tenant, kind) (headroom_pool_size) > 0) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: 'Clients keep {{ $value | humanizePercentage }} of the pools to themselves: {{ $labels.reason }}.'
          description: The dashboard at http.listen shows which clients they are.

      - alert: HeadroomClientsNearLimit
        expr: headroom_proxy_clients / headroom_proxy_max_clients > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'The proxy has {{ $value | humanizePercentage }} of the clients that it allows.'
          description: Raise proxy.max_clients.

      - alert: HeadroomClientsRefused
        expr: increase(headroom_proxy_client_refusals_total[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: 'Clients are turned away at the limit for the {{ $labels.limit }}.'
          description: Raise proxy.max_clients, max_db_client_connections or max_user_client_connections.

      - alert: HeadroomTenantsChurning
        expr: |
          sum without (reason) (increase(headroom_tenant_unloads_total{reason="evicted"}[10m]))
            > 5 * headroom_tenant_max_resident
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $value | humanize }} tenants were unloaded to make room in 10 minutes.'
          description: Each has to connect again when it comes back. Raise tenancy.residency.max_resident.

      - alert: HeadroomWakesOverdue
        expr: headroom_tenant_overdue_wakes > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $value }} tenants with due work are waiting for a place.'
          description: Raise tenancy.residency.max_resident, or lower tenancy.residency.woken_lifetime.

      # Every instance sees the same figures, and one alert is enough.
      - alert: HeadroomFleetNearBudget
        expr: max by (job) (headroom_fleet_demand / headroom_fleet_places) > 0.9
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: 'The instances ask for {{ $value | humanizePercentage }} of what the budget has for requests.'
          description: Past 100%, they get less than they ask for. Raise fleet.budget or the server's limit.

      - alert: HeadroomInstanceOutsideFleet
        expr: sum without (state) (headroom_fleet_state{state=~"no_room|unreachable"}) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: This instance has no place in the fleet, and opens no connections.
          description: Either the budget has no room for it, or it cannot reach the server. Its log says which.
