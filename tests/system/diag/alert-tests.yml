# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Unit tests of alerts.yml, for `promtool test rules`. Each series has one value a minute.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: a healthy fabric with old errors, a reboot and a full wait counter is quiet
    interval: 1m
    input_series:
      - series: 'tussah_sm_links'
        values: 32x90
      - series: 'tussah_sm_monitor_up'
        values: 1x90
      - series: 'tussah_sm_masters'
        values: 1x90
      - series: 'tussah_sm_healthy'
        values: 1x90
      - series: 'tussah_sm_switches'
        values: 6x90
      - series: 'tussah_sm_counters_timestamp_seconds'
        values: 0+60x90
      - series: 'tussah_sm_findings{severity="unknown"}'
        values: 0x90
      - series: 'tussah_sm_finding{kind="congestion",severity="advice"}'
        values: 1x90
      - series: 'tussah_sm_port_symbol_errors_total{node="leaf1",port="3",peer="n7"}'
        values: 5000+1x90
      - series: 'tussah_sm_port_link_downed_total{node="leaf1",port="3",peer="n7"}'
        values: 9x30 12x60
      - series: 'tussah_sm_port_transmit_discards_total{node="leaf1",port="3",peer="n7"}'
        values: 0x30 50x60
      - series: 'tussah_sm_port_saturated{counter="transmit_wait_ticks"}'
        values: 1x90
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 80m
        exp_samples: []

  - name: no metrics
    interval: 1m
    input_series:
      - series: 'tussah_sm_links'
        values: 32x5 stale
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 8m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="InfinibandNotMonitored"}', value: 1}

  - name: a monitor that has stopped
    interval: 1m
    input_series:
      - series: 'tussah_sm_monitor_up'
        values: 1x5 0x20
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 8m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="InfinibandNotMonitored"}', value: 1}

  - name: a file that is no longer replaced
    interval: 1m
    input_series:
      - series: 'tussah_sm_links'
        values: 32x90
      - series: 'tussah_sm_counters_timestamp_seconds'
        values: 0x90
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="InfinibandNotMonitored"}', value: 1}

  - name: a handover is quiet, and a lasting lack of a master is not
    interval: 1m
    input_series:
      - series: 'tussah_sm_links'
        values: 32x90
      - series: 'tussah_sm_masters'
        values: 1 1 2 1 1 0x10
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 9m
        exp_samples:
          - {labels: '{alertname="InfinibandNoSingleMaster"}', value: 1}

  - name: an unhealthy manager, a fault and unread parts
    interval: 1m
    input_series:
      - series: 'tussah_sm_links'
        values: 32x90
      - series: 'tussah_sm_healthy'
        values: 0x90
      - series: 'tussah_sm_finding{kind="slow-link",severity="fault",node="leaf1",port="3",peer="n7"}'
        values: 1x90
      - series: 'tussah_sm_findings{severity="unknown"}'
        values: 2x90
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="InfinibandManagerUnhealthy"}', value: 1}
          - {labels: '{alertname="InfinibandFault"}', value: 1}
          - {labels: '{alertname="InfinibandPartlyUnseen"}', value: 1}

  - name: a lost switch
    interval: 1m
    input_series:
      - series: 'tussah_sm_links'
        values: 32x90
      - series: 'tussah_sm_switches'
        values: 6x10 5x80
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="InfinibandSwitchLost"}', value: 1}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 80m
        exp_samples: []

  - name: errors, flaps and discards
    interval: 1m
    input_series:
      - series: 'tussah_sm_links'
        values: 32x90
      - series: 'tussah_sm_port_symbol_errors_total{node="leaf1",port="3",peer="n7"}'
        values: 0+10x90
      - series: 'tussah_sm_port_link_downed_total{node="leaf1",port="3",peer="n7"}'
        values: 0+1x90
      - series: 'tussah_sm_port_transmit_discards_total{node="leaf1",port="3",peer="n7"}'
        values: 0+1x90
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="InfinibandLinkErrors"}', value: 1}
          - {labels: '{alertname="InfinibandLinkFlaps"}', value: 1}
          - {labels: '{alertname="InfinibandDiscards"}', value: 1}
    alert_rule_test:
      - alertname: InfinibandLinkErrors
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, node: leaf1, port: 3, peer: n7}
            exp_annotations: {summary: The cable from leaf1 port 3 to n7 has errors.}

  - name: a saturated error counter
    interval: 1m
    input_series:
      - series: 'tussah_sm_links'
        values: 32x90
      - series: 'tussah_sm_port_saturated{counter="symbol_errors",node="leaf1",port="3",peer="n7"}'
        values: 1x90
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="InfinibandErrorCounterSaturated"}', value: 1}
