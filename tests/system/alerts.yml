# For `promtool test rules`.
rule_files: [../../conf/alerts.yml]
tests:
  - name: a failing check alerts unless its node is held
    interval: 1m
    input_series:
      - {series: 'nodevet_check_status{instance="n1",check="cpu",status="fail"}', values: 1x10}
      - {series: 'nodevet_check_status{instance="n2",check="cpu",status="fail"}', values: 1x10}
      - {series: 'nodevet_check_status{instance="n3",check="cpu",status="fail"}', values: 0x10}
      - {series: 'nodevet_held{instance="n1"}', values: 0x10}
      - {series: 'nodevet_held{instance="n2"}', values: 1x10}
    alert_rule_test:
      - {eval_time: 3m, alertname: NodevetCheckFailing}
      - eval_time: 6m
        alertname: NodevetCheckFailing
        exp_alerts:
          - exp_labels: {instance: n1, check: cpu, status: fail, severity: warning}
            exp_annotations: {summary: "n1 is unhealthy: cpu fails"}

  - name: many nodes means more than two
    interval: 1m
    input_series:
      - {series: 'nodevet_healthy{instance="n1"}', values: 0x20}
      - {series: 'nodevet_healthy{instance="n2"}', values: 0x20}
      - {series: 'nodevet_healthy{instance="n3"}', values: 1x9 0x10}
      - {series: 'nodevet_healthy{instance="n4"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 8m, alertname: NodevetManyNodesUnhealthy}
      - eval_time: 15m
        alertname: NodevetManyNodesUnhealthy
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: 75% of the nodes are unhealthy}

  - name: holding many nodes is no emergency
    interval: 1m
    input_series:
      - {series: 'nodevet_healthy{instance="n1"}', values: 0x10}
      - {series: 'nodevet_healthy{instance="n2"}', values: 0x10}
      - {series: 'nodevet_healthy{instance="n3"}', values: 0x10}
      - {series: 'nodevet_held{instance="n3"}', values: 1x10}
    alert_rule_test:
      - {eval_time: 8m, alertname: NodevetManyNodesUnhealthy}

  - name: a result that stops getting younger
    interval: 1m
    input_series:
      - {series: 'nodevet_result_timestamp_seconds{instance="n1"}', values: 0x20}
      - {series: 'nodevet_result_timestamp_seconds{instance="n2"}', values: 0+60x20}
      - {series: 'nodevet_result_max_age_seconds{instance="n1"}', values: 300x20}
      - {series: 'nodevet_result_max_age_seconds{instance="n2"}', values: 300x20}
    alert_rule_test:
      - {eval_time: 5m, alertname: NodevetNotRunning}
      - eval_time: 10m
        alertname: NodevetNotRunning
        exp_alerts:
          - exp_labels: {instance: n1, severity: warning}
            exp_annotations: {summary: n1 has published no fresh result}

  - name: a long warning, but not a pending upgrade
    interval: 1m
    input_series:
      - {series: 'nodevet_check_status{instance="n1",check="config",status="warn"}', values: 1x70}
      - {series: 'nodevet_check_status{instance="n1",check="version:os",status="warn"}', values: 1x70}
    alert_rule_test:
      - {eval_time: 30m, alertname: NodevetCheckWarning}
      - eval_time: 65m
        alertname: NodevetCheckWarning
        exp_alerts:
          - exp_labels: {instance: n1, check: config, status: warn, severity: info}
            exp_annotations: {summary: "n1: config has warned for an hour"}
