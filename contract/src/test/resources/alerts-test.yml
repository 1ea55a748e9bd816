# For promtool. Each case has an instance that is in trouble, and one that is close to it and must not alert.
rule_files: [../../../../monitoring/alerts.yml]
evaluation_interval: 1m
tests:
  - name: pools
    interval: 1m
    input_series:
      - {series: 'headroom_pool_connections{tenant="full",state="reading"}', values: 6+0x30}
      - {series: 'headroom_pool_connections{tenant="full",state="writing"}', values: 3+0x30}
      - {series: 'headroom_pool_size{tenant="full"}', values: 10+0x30}
      - {series: 'headroom_pool_connections{tenant="idle",state="idle"}', values: 10+0x30}
      - {series: 'headroom_pool_connections{tenant="idle",state="writing"}', values: 0+0x30}
      - {series: 'headroom_pool_size{tenant="idle"}', values: 10+0x30}
      - {series: 'headroom_pool_connections{tenant="unloaded",state="writing"}', values: 1+0x30}
      - {series: 'headroom_pool_size{tenant="unloaded"}', values: 0+0x30}
      - {series: 'headroom_proxy_pins{reason="advisory_lock"}', values: 11+0x30}
      - {series: 'headroom_proxy_pins{reason="listen"}', values: 9+0x30}
      - {series: 'headroom_proxy_pins{reason="session_mode"}', values: 20+0x30}
    promql_expr_test:
      - {expr: &firing 'ALERTS{alertstate="firing"}', eval_time: 9m, exp_samples: []}
      - expr: *firing
        eval_time: 11m
        exp_samples:
          - {value: 1, labels: 'ALERTS{alertstate="firing",alertname="HeadroomPoolNearlyFull",severity="info",tenant="full"}'}
          - {value: 1, labels: 'ALERTS{alertstate="firing",alertname="HeadroomPinsHoldThePools",severity="warning",reason="advisory_lock"}'}

  - name: the warning comes before the first refusal
    interval: 1m
    input_series:
      - {series: 'headroom_pool_wait_seconds_count{tenant="busy",lane="read"}', values: 0+1000x30}
      - {series: 'headroom_pool_wait_seconds_bucket{tenant="busy",lane="read",le="0.05"}', values: 0+900x30}
      - {series: 'headroom_pool_wait_seconds_sum{tenant="busy",lane="read"}', values: 0+20x30}
      - {series: 'headroom_pool_refusals_total{tenant="busy",lane="read",limit="read_share"}', values: 0+0x14 1+0x15}
      - {series: 'headroom_pool_wait_seconds_count{tenant="cold",lane="read"}', values: 0+1x30}
      - {series: 'headroom_pool_wait_seconds_bucket{tenant="cold",lane="read",le="0.05"}', values: 0+0x30}
      - {series: 'headroom_pool_wait_seconds_sum{tenant="cold",lane="read"}', values: 0+0.2x30}
      - {series: 'headroom_pool_refusals_total{tenant="typo",lane="read",limit="rejected"}', values: 0+5x30}
      - {series: 'headroom_pool_refusals_total{tenant="restarted",lane="read",limit="queue"}', values: 7+0x12 0+0x17}
      - {series: 'headroom_pool_refusals_total{tenant="down",lane="write",limit="unreachable"}', values: 0+0x14 1+0x15}
    alert_rule_test:
      - alertname: HeadroomRequestsWaiting
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning, tenant: busy, lane: read}
            exp_annotations:
              summary: 10% of the reads of tenant busy wait over 50 ms.
              description: Refusals come next. headroom doctor says which queue is short.
      - {alertname: HeadroomRequestsRefused, eval_time: 14m, exp_alerts: []}
      - {alertname: HeadroomRequestsRefused, eval_time: 22m, exp_alerts: []}
    promql_expr_test:
      - expr: 'ALERTS{alertstate="firing",severity="critical"}'
        eval_time: 15m
        exp_samples:
          - {value: 1, labels: 'ALERTS{alertstate="firing",alertname="HeadroomRequestsRefused",severity="critical",tenant="busy",limit="read_share"}'}
          - {value: 1, labels: 'ALERTS{alertstate="firing",alertname="HeadroomDatabaseUnreachable",severity="critical",tenant="down"}'}
          - {value: 1, labels: 'ALERTS{alertstate="firing",alertname="HeadroomServerRejectsLogins",severity="critical",tenant="typo"}'}

  - name: clients and tenants
    interval: 1m
    input_series:
      - {series: 'headroom_proxy_clients{instance="bad"}', values: 95+0x30}
      - {series: 'headroom_proxy_max_clients{instance="bad"}', values: 100+0x30}
      - {series: 'headroom_proxy_client_refusals_total{instance="bad",limit="user"}', values: 0+0x10 1+1x19}
      - {series: 'headroom_tenant_unloads_total{instance="bad",reason="evicted"}', values: 0+20x30}
      - {series: 'headroom_tenant_max_resident{instance="bad"}', values: 16+0x30}
      - {series: 'headroom_tenant_overdue_wakes{instance="bad"}', values: 2+0x30}
      - {series: 'headroom_proxy_clients{instance="good"}', values: 85+0x30}
      - {series: 'headroom_proxy_max_clients{instance="good"}', values: 100+0x30}
      - {series: 'headroom_proxy_client_refusals_total{instance="good",limit="user"}', values: 3+0x30}
      - {series: 'headroom_tenant_unloads_total{instance="good",reason="evicted"}', values: 0+4x30}
      - {series: 'headroom_tenant_unloads_total{instance="good",reason="unused"}', values: 0+50x30}
      - {series: 'headroom_tenant_max_resident{instance="good"}', values: 16+0x30}
      - {series: 'headroom_tenant_overdue_wakes{instance="good"}', values: 0+0x17 5+0x12}
    promql_expr_test:
      - {expr: *firing, eval_time: 4m, exp_samples: []}
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {value: 1, labels: 'ALERTS{alertstate="firing",alertname="HeadroomClientsNearLimit",severity="warning",instance="bad"}'}
          - {value: 1, labels: 'ALERTS{alertstate="firing",alertname="HeadroomClientsRefused",severity="critical",instance="bad",limit="user"}'}
          - {value: 1, labels: 'ALERTS{alertstate="firing",alertname="HeadroomTenantsChurning",severity="warning",instance="bad"}'}
          - {value: 1, labels: 'ALERTS{alertstate="firing",alertname="HeadroomWakesOverdue",severity="warning",instance="bad"}'}

  - name: the fleet
    interval: 1m
    input_series:
      - {series: 'headroom_fleet_demand{job="tight",instance="1"}', values: 95+0x30}
      - {series: 'headroom_fleet_places{job="tight",instance="1"}', values: 100+0x30}
      - {series: 'headroom_fleet_demand{job="tight",instance="2"}', values: 96+0x30}
      - {series: 'headroom_fleet_places{job="tight",instance="2"}', values: 100+0x30}
      - {series: 'headroom_fleet_state{job="tight",instance="2",state="serving"}', values: 1+0x30}
      - {series: 'headroom_fleet_state{job="tight",instance="3",state="no_room"}', values: 1+0x30}
      - {series: 'headroom_fleet_demand{job="deploying",instance="1"}', values: 50+0x9 120+0x7 50+0x12}
      - {series: 'headroom_fleet_places{job="deploying",instance="1"}', values: 100+0x30}
      - {series: 'headroom_fleet_state{job="deploying",instance="1",state="unreachable"}', values: 0+0x15 1 0+0x13}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m, exp_samples: []}
      - expr: *firing
        eval_time: 16m
        exp_samples:
          - {value: 1, labels: 'ALERTS{alertstate="firing",alertname="HeadroomFleetNearBudget",severity="warning",job="tight"}'}
          - {value: 1, labels: 'ALERTS{alertstate="firing",alertname="HeadroomInstanceOutsideFleet",severity="critical",job="tight",instance="3"}'}

  - name: logins
    interval: 1m
    input_series:
      - {series: 'headroom_pool_refusals_total{tenant="rotated",lane="write",limit="rejected"}', values: 0+0x9 1+1x9}
      - {series: 'headroom_proxy_login_failures_total{instance="stale"}', values: 0+0x5 1+1x13}
      - {series: 'headroom_proxy_login_failures_total{instance="mistyped"}', values: 0+0x9 1+0x9}
    promql_expr_test:
      - {expr: *firing, eval_time: 9m, exp_samples: []}
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {value: 1, labels: 'ALERTS{alertstate="firing",alertname="HeadroomServerRejectsLogins",severity="critical",tenant="rotated"}'}
          - {value: 1, labels: 'ALERTS{alertstate="firing",alertname="HeadroomLoginsFailing",severity="warning",instance="stale"}'}

  - name: dead instances
    interval: 1m
    input_series:
      - {series: 'up{job="pooler",instance="dead"}', values: 1+0x4 0+0x15}
      - {series: 'headroom_tenant_residents{job="pooler",instance="dead"}', values: 0+0x4 stale}
      - {series: 'up{job="pooler",instance="scaled-in"}', values: 1+0x4 stale}
      - {series: 'headroom_tenant_residents{job="pooler",instance="scaled-in"}', values: 0+0x4 stale}
      - {series: 'up{job="gone",instance="1"}', values: 1+0x4 stale}
      - {series: 'headroom_tenant_residents{job="gone",instance="1"}', values: 0+0x4 stale}
      - {series: 'up{job="something-else",instance="1"}', values: 0+0x20}
    promql_expr_test:
      - {expr: *firing, eval_time: 6m, exp_samples: []}
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {value: 1, labels: 'ALERTS{alertstate="firing",alertname="HeadroomInstanceDown",severity="critical",job="pooler",instance="dead"}'}
          - {value: 1, labels: 'ALERTS{alertstate="firing",alertname="HeadroomNoInstances",severity="critical",job="gone"}'}

  - name: credentials
    interval: 1m
    input_series:
      - {series: 'headroom_password_overdue_seconds{source="stuck"}', values: 0+20x30}
      - {series: 'headroom_password_overdue_seconds{source="slow"}', values: 30+0x30}
      - {series: 'headroom_password_rejections_total{source="wrong"}', values: 0+4x30}
      - {series: 'headroom_password_rejections_total{source="rotated"}', values: 0 0 8+0x28}
      - {series: 'headroom_proxy_certificate_expiry_timestamp_seconds{setting="soon"}', values: 1209900+0x30}
      - {series: 'headroom_proxy_certificate_expiry_timestamp_seconds{setting="later"}', values: 1300000+0x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 3m, exp_samples: []}
      - expr: *firing
        eval_time: 8m
        exp_samples:
          - {value: 1, labels: 'ALERTS{alertstate="firing",alertname="HeadroomPasswordOverdue",severity="warning",source="stuck"}'}
          - {value: 1, labels: 'ALERTS{alertstate="firing",alertname="HeadroomPasswordRejected",severity="warning",source="wrong"}'}
          - {value: 1, labels: 'ALERTS{alertstate="firing",alertname="HeadroomCertificateExpiring",severity="warning",setting="soon"}'}
