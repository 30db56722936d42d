groups:
  - name: id_gen
    rules:
      - alert: IdGenCritical
        expr: id_gen_health_status == 2
        labels: { severity: critical }
        annotations:
          summary: "The {{ $labels.check }} check is critical{{ with $labels.namespace }} for {{ . }}{{ end }}."
          action: Read the detail and the hint in id_gen.health.

      - alert: IdGenWarning
        expr: id_gen_health_status == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.check }} check warns{{ with $labels.namespace }} for {{ . }}{{ end }}."
          action: Read the detail and the hint in id_gen.health.

      - alert: IdGenRunsOutSoon
        expr: id_gen_capacity_exhausted_timestamp_seconds - time() < 7 * 86400
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "At this rate, {{ $labels.namespace }} runs out within a week."
          action: Read id_gen.capacity. Raise max_capacity, or move to a wider namespace.

      - alert: IdGenCallsFailing
        expr: rate(id_gen_failed_total[5m]) > 0.01 * rate(id_gen_issued_total[5m])
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "Over one call fails for every 100 IDs of {{ $labels.namespace }}."
          action: Read the FAILED rows of id_gen.id_issue_log.

      # The clock check warns for only a minute, which IdGenWarning would miss.
      - alert: IdGenClockWentBack
        expr: sum without (namespace) (increase(id_gen_clock_rollbacks_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: The server's clock went back.
          action: Read the ROLLBACK rows of id_gen.id_issue_log, and make time synchronization slew the clock.

      - alert: IdGenCallsSlow
        expr: histogram_quantile(0.99, rate(id_gen_call_duration_seconds_bucket[5m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Over 1% of the calls to {{ $labels.namespace }} take more than 50 ms."
          action: Read waits in id_gen.stats, and raise the step. For GAPLESS, look for long transactions.

      - alert: IdGenMemberSilent
        expr: id_gen_member_silent == 1
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "Member {{ $labels.member }} has stopped calling its coordinator."
          action: Read id_gen.health on that member. If it is retired, call id_gen.purge('members', ...) on the coordinator.

      - alert: IdGenMetricsMissing
        expr: up{job="id_gen"} unless on (job, instance) id_gen_health_status
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} reports nothing about id_gen."
          action: Check the exporter's log, its database, and that its role is a member of pg_monitor.
