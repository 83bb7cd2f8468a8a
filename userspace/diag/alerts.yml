# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Prometheus alert rules for the metrics of `tussah diag monitor` and `tussah-sm --metrics`.
groups:
  - name: infiniband
    rules:
      - alert: InfinibandNotMonitored
        expr: >-
          tussah_sm_monitor_up == 0
          or time() - tussah_sm_counters_timestamp_seconds > 900
          or absent(tussah_sm_links or tussah_sm_monitor_up)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The InfiniBand metrics are missing or old, so the fabric's health is unknown.

      - alert: InfinibandNoSingleMaster
        expr: tussah_sm_masters != 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The fabric has {{ $value }} master subnet managers.

      - alert: InfinibandManagerUnhealthy
        expr: tussah_sm_healthy == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: tussah-sm on port {{ $labels.manager }} has stopped or found a problem. Run tussah-sm status.

      # The kinds that come from counters have rules of their own below.
      - alert: InfinibandFault
        expr: max without (severity) (tussah_sm_finding{severity="fault",kind!~"errors|discards|link-flaps|no-master|two-masters"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'The fabric has a fault, {{ $labels.kind }}{{ with $labels.node }}, at {{ . }}{{ end }}. Run tussah diag.'

      - alert: InfinibandPartlyUnseen
        expr: max without (severity) (tussah_sm_findings{severity="unknown"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A part of the fabric cannot be read. Run tussah diag.

      - alert: InfinibandSwitchLost
        expr: max_over_time(tussah_sm_switches[1h]) - tussah_sm_switches > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The number of switches has fallen by {{ $value }} within the hour.

      # 120 symbol errors an hour is the bit error rate of 10^-12 that IBA allows.
      - alert: InfinibandLinkErrors
        expr: >-
          increase(tussah_sm_port_symbol_errors_total[1h]) > 120
          or increase(tussah_sm_port_receive_errors_total[1h]) > 10
          or increase(tussah_sm_port_link_integrity_errors_total[1h]) > 0
          or increase(tussah_sm_port_buffer_overruns_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: The cable from {{ $labels.node }} port {{ $labels.port }} to {{ $labels.peer }} has errors.

      # A host's link goes down up to three times in one reboot.
      - alert: InfinibandLinkFlaps
        expr: >-
          round(increase(tussah_sm_port_link_downed_total[1h])) > 3
          or round(increase(tussah_sm_port_link_recoveries_total[1h])) > 1
        labels: {severity: warning}
        annotations:
          summary: The link from {{ $labels.node }} port {{ $labels.port }} to {{ $labels.peer }} keeps going down or retraining.

      - alert: InfinibandDiscards
        expr: increase(tussah_sm_port_transmit_discards_total[10m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.node }} port {{ $labels.port }} keeps dropping packets for {{ $labels.peer }}.'

      - alert: InfinibandErrorCounterSaturated
        expr: tussah_sm_port_saturated{counter!~".*_(bytes|packets|ticks)"}
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.counter }} of {{ $labels.node }} port {{ $labels.port }} is at its maximum, and hides new errors. Clear it with perfquery -R.'
