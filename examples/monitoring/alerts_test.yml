# Run with: promtool test rules alerts_test.yml
rule_files:
  - alerts.yml

tests:
  - name: a critical check fires at once, and a warning only when it lasts
    interval: 1m
    input_series:
      - { series: 'id_gen_health_status{check="lease"}', values: 0 2 0x10 }
      - { series: 'id_gen_health_status{check="capacity",namespace="sku"}', values: 1x12 }
      - { series: 'id_gen_health_status{check="prefetch",namespace="sku"}', values: 0x4 1 1 0x6 }
    alert_rule_test:
      - { alertname: IdGenCritical, eval_time: 0m }
      - alertname: IdGenCritical
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: critical, check: lease }
            exp_annotations:
              summary: The lease check is critical.
              action: Read the detail and the hint in id_gen.health.
      - { alertname: IdGenCritical, eval_time: 2m }
      - { alertname: IdGenWarning, eval_time: 4m }
      - alertname: IdGenWarning
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning, check: capacity, namespace: sku }
            exp_annotations:
              summary: The capacity check warns for sku.
              action: Read the detail and the hint in id_gen.health.

  - name: only a namespace that ends within a week runs out soon
    interval: 1m
    input_series:
      - { series: 'id_gen_capacity_exhausted_timestamp_seconds{namespace="in_6_days"}', values: 518400x40 }
      - { series: 'id_gen_capacity_exhausted_timestamp_seconds{namespace="in_8_days"}', values: 691200x40 }
    promql_expr_test:
      - { expr: 'ALERTS{alertstate="firing"}', eval_time: 29m }
      - expr: count by (alertname, namespace) (ALERTS{alertstate="firing"})
        eval_time: 31m
        exp_samples:
          - { labels: '{alertname="IdGenRunsOutSoon",namespace="in_6_days"}', value: 1 }

  - name: failures count against what was issued, and one burst is let go
    interval: 1m
    input_series:
      - { series: 'id_gen_failed_total{namespace="stuck"}', values: 0+5x20 }
      - { series: 'id_gen_issued_total{namespace="stuck"}', values: 100x20 }
      - { series: 'id_gen_failed_total{namespace="busy"}', values: 0+5x20 }
      - { series: 'id_gen_issued_total{namespace="busy"}', values: 0+1000x20 }
      - { series: 'id_gen_failed_total{namespace="burst"}', values: 0x8 500x12 }
      - { series: 'id_gen_issued_total{namespace="burst"}', values: 0+10x20 }
    promql_expr_test:
      - expr: count by (alertname, namespace) (ALERTS{alertstate="firing"})
        eval_time: 12m
        exp_samples:
          - { labels: '{alertname="IdGenCallsFailing",namespace="stuck"}', value: 1 }

  - name: a clock step is one alert for the server, and then clears
    interval: 1m
    input_series:
      - { series: 'id_gen_clock_rollbacks_total{instance="a",namespace="order"}', values: 0 0 1x30 }
      - { series: 'id_gen_clock_rollbacks_total{instance="a",namespace="payment"}', values: 0 0 1x30 }
      - { series: 'id_gen_clock_rollbacks_total{instance="b",namespace="order"}', values: 3x32 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS)
        eval_time: 3m
        exp_samples:
          - { labels: '{alertname="IdGenClockWentBack",instance="a"}', value: 1 }
      - { expr: ALERTS, eval_time: 20m }

  - name: slow calls are judged by the 99th percentile
    interval: 1m
    input_series:
      - { series: 'id_gen_call_duration_seconds_bucket{namespace="slow",le="0.001"}', values: 0+950x20 }
      - { series: 'id_gen_call_duration_seconds_bucket{namespace="slow",le="1"}', values: 0+1000x20 }
      - { series: 'id_gen_call_duration_seconds_bucket{namespace="slow",le="+Inf"}', values: 0+1000x20 }
      - { series: 'id_gen_call_duration_seconds_bucket{namespace="quick",le="0.001"}', values: 0+995x20 }
      - { series: 'id_gen_call_duration_seconds_bucket{namespace="quick",le="1"}', values: 0+1000x20 }
      - { series: 'id_gen_call_duration_seconds_bucket{namespace="quick",le="+Inf"}', values: 0+1000x20 }
    promql_expr_test:
      - expr: count by (alertname, namespace) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="IdGenCallsSlow",namespace="slow"}', value: 1 }

  - name: an exporter that is down, or up and silent, is noticed
    interval: 1m
    input_series:
      - { series: 'up{job="id_gen",instance="down"}', values: 0x10 }
      - { series: 'up{job="id_gen",instance="silent"}', values: 1x10 }
      - { series: 'up{job="id_gen",instance="well"}', values: 1x10 }
      - { series: 'id_gen_health_status{job="id_gen",instance="well",check="lease"}', values: 0x10 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples:
          - { labels: '{alertname="IdGenMetricsMissing",instance="down"}', value: 1 }
          - { labels: '{alertname="IdGenMetricsMissing",instance="silent"}', value: 1 }

  - name: a member that stays silent is noticed, and one that restarts is not
    interval: 1m
    input_series:
      - { series: 'id_gen_member_silent{member="gone"}', values: 0 1x10 }
      - { series: 'id_gen_member_silent{member="restarted"}', values: 0x3 1 0x6 }
    promql_expr_test:
      - expr: count by (alertname, member) (ALERTS{alertstate="firing"})
        eval_time: 4m
        exp_samples:
          - { labels: '{alertname="IdGenMemberSilent",member="gone"}', value: 1 }
