# Prometheus alert rules for a service that uses Outguard. The windows suit a
# scrape interval of up to a minute.
groups:
  - name: outguard
    rules:
      # A breaker leaves the open state for each probe, so the rule also counts rejected calls.
      - alert: OutguardBreakerOpen
        expr: |
          (
            max by (job, system) (circuit_breaker_state == 1)
            or sum by (job, system) (increase(circuit_breaker_rejected_total[2m])) > 0
          )
          unless min by (job, system) (circuit_breaker_state) == 3
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "Calls to {{ $labels.system }} are rejected: its breaker keeps opening."

      - alert: OutguardBreakerForced
        expr: max by (job, system) (circuit_breaker_state) >= 3
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The breaker of {{ $labels.system }} is still forced."

      - alert: OutguardWritesInDoubt
        expr: sum by (job, system) (increase(outguard_writes_in_doubt_total[15m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "A write to {{ $labels.system }} may have been applied. Search the log for 'write left in doubt'."

      - alert: OutguardRetryBudgetEmpty
        expr: sum by (job, system) (increase(retry_budget_exhausted_total[2m])) > 0
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: "Failed calls to {{ $labels.system }} are not retried: its retry budget is empty."

      - alert: OutguardWriteContradicted
        expr: sum by (job, operation) (increase(outguard_durable_contradictions_total[15m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "A resolved write of {{ $labels.operation }} was contradicted. Search the log for 'durable write was contradicted'."

      # Every process reports the whole database, so these take the maximum.
      - alert: OutguardWriteNeedsPerson
        expr: max by (job, operation) (outguard_durable_writes{state="attention"}) > 0
        labels: {severity: critical}
        annotations:
          summary: "A write of {{ $labels.operation }} needs manual resolution. Run: outguard-jobs list --state attention"

      - alert: OutguardWritePendingLong
        expr: max by (job, operation) (outguard_durable_oldest_age_seconds{state="pending"}) > 3600
        labels: {severity: warning}
        annotations:
          summary: "A write of {{ $labels.operation }} has been pending for over an hour."

      - alert: OutguardEventDead
        expr: max by (job, inbox) (outguard_durable_events{state="dead"}) > 0
        labels: {severity: critical}
        annotations:
          summary: "A webhook event of {{ $labels.inbox }} could not be handled. Run: outguard-jobs events --state dead"

      - alert: OutguardEventPendingLong
        expr: max by (job, inbox) (outguard_durable_oldest_event_age_seconds{state="pending"}) > 900
        labels: {severity: warning}
        annotations:
          summary: "A webhook event of {{ $labels.inbox }} has been pending for over 15 minutes."
