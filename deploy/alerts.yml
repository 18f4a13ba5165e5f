# In the order of the chain. docs/operations.md has an entry for each.
groups:
  - name: refract
    rules:
      - alert: RequestsFailing
        expr: (sum(rate(refract_errors_total{code="UNAVAILABLE"}[5m])) - (sum(rate(refract_requests_refused_total[5m])) or vector(0))) / sum(rate(refract_request_seconds_count[5m])) > 0.05
        for: 5m
        labels: {severity: page}
        annotations: {summary: "Clients get UNAVAILABLE for more than one request in twenty."}

      - alert: Overloaded
        expr: sum by (lane) (rate(refract_requests_refused_total[2m])) > 1
        for: 5m
        labels: {severity: page}
        annotations: {summary: "Servers keep refusing {{ $labels.lane }} as overloaded."}

      - alert: InternalErrors
        expr: sum(increase(refract_errors_total{code="INTERNAL"}[10m])) > 0
        labels: {severity: ticket}
        annotations: {summary: "A request met a bug."}

      - alert: FactsWrong
        expr: sum(increase(refract_facts_checked_total{outcome="wrong"}[10m])) > 0
        labels: {severity: page}
        annotations: {summary: "A change has escaped the triggers, and a server has judged by an outdated fact."}

      - alert: RequestsSlow
        expr: histogram_quantile(0.99, sum by (le, operation) (rate(refract_request_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: "One {{ $labels.operation }} in a hundred takes over a second."}

      - alert: OutboxStuck
        expr: max by (database) (refract_outbox_oldest_seconds) > 60
        for: 2m
        labels: {severity: page}
        annotations: {summary: "Events are not leaving the outbox of {{ $labels.database }}."}

      - alert: WorkersMissing
        expr: absent(refract_store_up)
        for: 3m
        labels: {severity: page}
        annotations: {summary: "No worker reports, so nothing is projected and the other alerts are blind."}

      - alert: ConsumerBehind
        expr: max by (consumer) (min_over_time(refract_consumer_lag[10m])) > 1000
        labels: {severity: ticket}
        annotations: {summary: "{{ $labels.consumer }} has been over a thousand messages behind for ten minutes."}

      - alert: BillsBacklog
        expr: max by (consumer) (avg_over_time(refract_consumer_delay_seconds{consumer=~"ingest_bills|bills_g.*"}[5m])) > 60
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: "Bills wait for {{ $labels.consumer }} for over a minute."}

      - alert: ConsumerFailing
        expr: sum by (consumer, class) (rate(refract_consumer_failures_total{class!="bad_event"}[2m])) > 0
        for: 5m
        labels: {severity: page}
        annotations: {summary: "{{ $labels.consumer }} keeps failing: {{ $labels.class }}."}

      - alert: MessagesHeld
        expr: max by (consumer) (refract_held_oldest_seconds) > 600
        labels: {severity: ticket}
        annotations: {summary: "{{ $labels.consumer }} has held messages back for ten minutes."}

      - alert: KafkaLostMessages
        expr: sum by (topic) (increase(refract_kafka_losses_total[1h])) > 0
        labels: {severity: ticket}
        annotations: {summary: "Kafka lost messages of {{ $labels.topic }}."}

      - alert: DeadLetters
        expr: max(refract_dead_letters) > 0
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: "Messages were set aside, and their changes are missing."}

      - alert: ProjectionNotReady
        expr: max by (projection) (refract_projection_ready) == 0
        for: 15m
        labels: {severity: page}
        annotations: {summary: "{{ $labels.projection }} is missing or still being backfilled."}

      - alert: ProjectionOutdated
        expr: max by (projection) (refract_projection_outdated) == 1
        for: 1h
        labels: {severity: ticket}
        annotations: {summary: "This release needs {{ $labels.projection }} rebuilt."}

      - alert: DriftFound
        expr: sum by (projection) (increase(refract_drift_total[2h])) > 0
        labels: {severity: ticket}
        annotations: {summary: "An audit found wrong documents in {{ $labels.projection }}."}

      - alert: RepairsStuck
        expr: max by (table) (refract_repairs_queued) > 0
        for: 30m
        labels: {severity: ticket}
        annotations: {summary: "The repair queue of {{ $labels.table }} does not empty."}

      - alert: ProjectionInDoubt
        expr: max by (projection) (refract_projection_in_doubt) > 0
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: "{{ $labels.projection }} has not been checked since PostgreSQL restarted or was restored."}

      - alert: SweepsBehind
        expr: max by (target) (refract_sweeps_oldest_seconds) > 600
        labels: {severity: ticket}
        annotations: {summary: "A sweep of {{ $labels.target }} has waited for ten minutes."}

      - alert: PagesComeShort
        expr: sum(rate(refract_pages_total{outcome="short"}[10m])) / sum(rate(refract_pages_total[10m])) > 0.05
        for: 15m
        labels: {severity: ticket}
        annotations: {summary: "More than one page in twenty runs out of its scan budget."}

      - alert: StoreDown
        expr: max by (store) (refract_store_up) == 0
        for: 2m
        labels: {severity: page}
        annotations: {summary: "No worker reaches {{ $labels.store }}."}

      - alert: StoreSkipped
        expr: max by (instance, store) (refract_breaker_open) > 0
        for: 2m
        labels: {severity: ticket}
        annotations: {summary: "{{ $labels.instance }} skips {{ $labels.store }}, which does not answer it."}

      - alert: FallbacksRefused
        expr: sum by (store) (rate(refract_fallbacks_total{outcome="refused"}[2m])) > 0
        for: 2m
        labels: {severity: page}
        annotations: {summary: "PostgreSQL cannot take over all reads from {{ $labels.store }}."}

      - alert: WindowsOverdue
        expr: max(refract_windows_overdue_seconds) > 1800
        for: 5m
        labels: {severity: page}
        annotations: {summary: "Reconciliation windows are not closing."}

      - alert: WindowsIncomplete
        expr: sum(increase(refract_reconciliations_checked_total{status="INCOMPLETE"}[1h])) > 0
        for: 2h
        labels: {severity: ticket}
        annotations: {summary: "Windows keep closing without all of their upstream trades."}

      - alert: DiscrepanciesRaised
        expr: sum by (kind) (increase(refract_discrepancies_raised_total[1h])) > 0
        labels: {severity: ticket}
        annotations: {summary: "Bills and upstream trades disagree: {{ $labels.kind }}."}
