# Run with: promtool test rules monitoring/alerts_test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 30s
tests:
  - name: a breaker that keeps opening fires, and a briefly open or forced one does not
    interval: 30s
    input_series:
      - {series: 'circuit_breaker_state{job="shop", system="down"}', values: 0 1 2 1 2 1 2 1 2 1 2 0x70}
      - {series: 'circuit_breaker_rejected_total{job="shop", system="down"}', values: 0+50x10 500x70}
      - {series: 'circuit_breaker_state{job="shop", system="transient"}', values: 0 1 0x80}
      - {series: 'circuit_breaker_rejected_total{job="shop", system="transient"}', values: 0 50x80}
      - {series: 'circuit_breaker_state{job="shop", system="forced"}', values: 3x80}
      - {series: 'circuit_breaker_rejected_total{job="shop", system="forced"}', values: 0+50x80}
    alert_rule_test:
      - eval_time: 4m
        alertname: OutguardBreakerOpen
        exp_alerts:
          - exp_labels: {job: shop, system: down, severity: critical}
            exp_annotations: {summary: "Calls to down are rejected: its breaker keeps opening."}
      - {eval_time: 10m, alertname: OutguardBreakerOpen, exp_alerts: []}
      - {eval_time: 29m, alertname: OutguardBreakerForced, exp_alerts: []}
      - eval_time: 31m
        alertname: OutguardBreakerForced
        exp_alerts:
          - exp_labels: {job: shop, system: forced, severity: warning}
            exp_annotations: {summary: "The breaker of forced is still forced."}

  - name: the first write in doubt fires
    interval: 1m
    input_series:
      - {series: 'outguard_writes_in_doubt_total{job="shop", system="bank"}', values: 0 0 1x30}
    alert_rule_test:
      - {eval_time: 1m, alertname: OutguardWritesInDoubt, exp_alerts: []}
      - eval_time: 2m
        alertname: OutguardWritesInDoubt
        exp_alerts:
          - exp_labels: {job: shop, system: bank, severity: critical}
            exp_annotations: {summary: "A write to bank may have been applied. Search the log for 'write left in doubt'."}
      - {eval_time: 20m, alertname: OutguardWritesInDoubt, exp_alerts: []}

  - name: a budget that stays empty fires
    interval: 30s
    input_series:
      - {series: 'retry_budget_exhausted_total{job="shop", system="bank"}', values: 0+5x20}
      - {series: 'retry_budget_exhausted_total{job="shop", system="transient"}', values: 0 5x20}
    alert_rule_test:
      - eval_time: 4m
        alertname: OutguardRetryBudgetEmpty
        exp_alerts:
          - exp_labels: {job: shop, system: bank, severity: warning}
            exp_annotations: {summary: "Failed calls to bank are not retried: its retry budget is empty."}

  - name: a durable write fires when it needs manual resolution, or after an hour
    interval: 1m
    input_series:
      - {series: 'outguard_durable_writes{job="shop", operation="refund", state="attention"}', values: 0 0 1x5 0x70}
      - {series: 'outguard_durable_writes{job="shop", operation="pay", state="pending"}', values: 9x70}
      - {series: 'outguard_durable_oldest_age_seconds{job="shop", operation="pay", state="pending"}', values: 0+60x70}
    alert_rule_test:
      - eval_time: 2m
        alertname: OutguardWriteNeedsPerson
        exp_alerts:
          - exp_labels: {job: shop, operation: refund, severity: critical}
            exp_annotations: {summary: "A write of refund needs manual resolution. Run: outguard-jobs list --state attention"}
      - {eval_time: 10m, alertname: OutguardWriteNeedsPerson, exp_alerts: []}
      - {eval_time: 59m, alertname: OutguardWritePendingLong, exp_alerts: []}
      - eval_time: 62m
        alertname: OutguardWritePendingLong
        exp_alerts:
          - exp_labels: {job: shop, operation: pay, severity: warning}
            exp_annotations: {summary: "A write of pay has been pending for over an hour."}

  - name: a contradicted durable write fires
    interval: 1m
    input_series:
      - {series: 'outguard_durable_contradictions_total{job="shop", operation="pay"}', values: 0 0 0 1x30}
    alert_rule_test:
      - {eval_time: 2m, alertname: OutguardWriteContradicted, exp_alerts: []}
      - eval_time: 4m
        alertname: OutguardWriteContradicted
        exp_alerts:
          - exp_labels: {job: shop, operation: pay, severity: critical}
            exp_annotations: {summary: "A resolved write of pay was contradicted. Search the log for 'durable write was contradicted'."}

  - name: a webhook event fires when it is dead, or after 15 minutes
    interval: 1m
    input_series:
      - {series: 'outguard_durable_events{job="shop", inbox="stripe", state="dead"}', values: 0 0 1x5 0x20}
      - {series: 'outguard_durable_events{job="shop", inbox="stripe", state="pending"}', values: 9x20}
      - {series: 'outguard_durable_oldest_event_age_seconds{job="shop", inbox="stripe", state="pending"}', values: 0+60x20}
    alert_rule_test:
      - eval_time: 2m
        alertname: OutguardEventDead
        exp_alerts:
          - exp_labels: {job: shop, inbox: stripe, severity: critical}
            exp_annotations: {summary: "A webhook event of stripe could not be handled. Run: outguard-jobs events --state dead"}
      - {eval_time: 10m, alertname: OutguardEventDead, exp_alerts: []}
      - {eval_time: 14m, alertname: OutguardEventPendingLong, exp_alerts: []}
      - eval_time: 17m
        alertname: OutguardEventPendingLong
        exp_alerts:
          - exp_labels: {job: shop, inbox: stripe, severity: warning}
            exp_annotations: {summary: "A webhook event of stripe has been pending for over 15 minutes."}
