# Each alert is quiet through a healthy stretch or a short fault, and then fires. Run by `make alerts`.
rule_files: [alerts.yml]

tests:
  - interval: 1m
    input_series:
      - {series: 'refract_errors_total{code="UNAVAILABLE"}', values: 0+1x10 20+10x20}
      - {series: 'refract_errors_total{code="NOT_FOUND"}', values: 0+50x31}
      - {series: 'refract_request_seconds_count{operation="query"}', values: 0+100x31}
    alert_rule_test:
      - {alertname: RequestsFailing, eval_time: 10m}
      - alertname: RequestsFailing
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations: {summary: "Clients get UNAVAILABLE for more than one request in twenty."}

  - interval: 1m
    input_series:
      - {series: 'refract_errors_total{code="INTERNAL"}', values: 0x10 1x5}
    alert_rule_test:
      - {alertname: InternalErrors, eval_time: 10m}
      - alertname: InternalErrors
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: "A request met a bug."}

  - interval: 1m
    input_series:
      - {series: 'refract_facts_checked_total{outcome="same"}', values: 0+3000x15}
      - {series: 'refract_facts_checked_total{outcome="wrong"}', values: 0x10 1x5}
    alert_rule_test:
      - {alertname: FactsWrong, eval_time: 10m}
      - alertname: FactsWrong
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations: {summary: "A change has escaped the triggers, and a server has judged by an outdated fact."}

  - interval: 1m
    input_series:
      - {series: 'refract_request_seconds_bucket{operation="query",le="1"}', values: 0+100x10 1090+90x20}
      - {series: 'refract_request_seconds_bucket{operation="query",le="2.5"}', values: 0+100x31}
      - {series: 'refract_request_seconds_bucket{operation="query",le="+Inf"}', values: 0+100x31}
    alert_rule_test:
      - {alertname: RequestsSlow, eval_time: 15m}
      - alertname: RequestsSlow
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: ticket, operation: query}
            exp_annotations: {summary: "One query in a hundred takes over a second."}

  - interval: 1m
    input_series:
      - {series: 'refract_outbox_oldest_seconds{database="postgres",instance="a"}', values: 0x5 60+60x10}
      - {series: 'refract_outbox_oldest_seconds{database="postgres",instance="b"}', values: 0x5 55+60x10}
    alert_rule_test:
      - {alertname: OutboxStuck, eval_time: 7m}
      - alertname: OutboxStuck
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: page, database: postgres}
            exp_annotations: {summary: "Events are not leaving the outbox of postgres."}

  - interval: 1m
    input_series:
      - {series: 'refract_store_up{store="postgres"}', values: 1x5 stale}
    alert_rule_test:
      - {alertname: WorkersMissing, eval_time: 7m}
      - alertname: WorkersMissing
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations: {summary: "No worker reports, so nothing is projected and the other alerts are blind."}

  - interval: 1m
    input_series:
      - {series: 'refract_consumer_lag{consumer="notify"}', values: 0x5 5000x20}
    alert_rule_test:
      - {alertname: ConsumerBehind, eval_time: 12m}
      - alertname: ConsumerBehind
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: ticket, consumer: notify}
            exp_annotations: {summary: "notify has been over a thousand messages behind for ten minutes."}

  - interval: 1m
    input_series:
      - {series: 'refract_consumer_failures_total{consumer="notify",class="internal"}', values: 0x5 30+30x15}
      - {series: 'refract_consumer_failures_total{consumer="notify",class="bad_event"}', values: 0+5x21}
    alert_rule_test:
      - {alertname: ConsumerFailing, eval_time: 8m}
      - alertname: ConsumerFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: page, consumer: notify, class: internal}
            exp_annotations: {summary: "notify keeps failing: internal."}

  - interval: 1m
    input_series:
      - {series: 'refract_dead_letters', values: 0x5 1x10}
    alert_rule_test:
      - {alertname: DeadLetters, eval_time: 8m}
      - alertname: DeadLetters
        eval_time: 14m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: "Messages were set aside, and their changes are missing."}

  - interval: 1m
    input_series:
      - {series: 'refract_projection_ready{projection="bills"}', values: 1x5 0x20}
    alert_rule_test:
      - {alertname: ProjectionNotReady, eval_time: 15m}
      - alertname: ProjectionNotReady
        eval_time: 24m
        exp_alerts:
          - exp_labels: {severity: page, projection: bills}
            exp_annotations: {summary: "bills is missing or still being backfilled."}

  - interval: 1m
    input_series:
      - {series: 'refract_projection_outdated{projection="bills"}', values: 0x5 1x70}
    alert_rule_test:
      - {alertname: ProjectionOutdated, eval_time: 50m}
      - alertname: ProjectionOutdated
        eval_time: 70m
        exp_alerts:
          - exp_labels: {severity: ticket, projection: bills}
            exp_annotations: {summary: "This release needs bills rebuilt."}

  - interval: 1m
    input_series:
      - {series: 'refract_drift_total{projection="bills",kind="missing"}', values: 0x10 1x5}
    alert_rule_test:
      - {alertname: DriftFound, eval_time: 10m}
      - alertname: DriftFound
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: ticket, projection: bills}
            exp_annotations: {summary: "An audit found wrong documents in bills."}

  - interval: 1m
    input_series:
      - {series: 'refract_repairs_queued{table="bills_g1"}', values: 0x5 3x40}
    alert_rule_test:
      - {alertname: RepairsStuck, eval_time: 30m}
      - alertname: RepairsStuck
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: ticket, table: bills_g1}
            exp_annotations: {summary: "The repair queue of bills_g1 does not empty."}

  - interval: 1m
    input_series:
      - {series: 'refract_projection_in_doubt{projection="inbox"}', values: 0x5 1x20}
    alert_rule_test:
      - {alertname: ProjectionInDoubt, eval_time: 12m}
      - alertname: ProjectionInDoubt
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: ticket, projection: inbox}
            exp_annotations: {summary: "inbox has not been checked since PostgreSQL restarted or was restored."}

  - interval: 1m
    input_series:
      - {series: 'refract_sweeps_oldest_seconds{target="SEARCH"}', values: 0+60x20}
    alert_rule_test:
      - {alertname: SweepsBehind, eval_time: 9m}
      - alertname: SweepsBehind
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: ticket, target: SEARCH}
            exp_annotations: {summary: "A sweep of SEARCH has waited for ten minutes."}

  - interval: 1m
    input_series:
      - {series: 'refract_pages_total{outcome="short"}', values: 0+1x10 30+20x30}
      - {series: 'refract_pages_total{outcome="complete"}', values: 0+100x41}
    alert_rule_test:
      - {alertname: PagesComeShort, eval_time: 20m}
      - alertname: PagesComeShort
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: "More than one page in twenty runs out of its scan budget."}

  - interval: 1m
    input_series:
      - {series: 'refract_store_up{store="mongo",instance="a"}', values: 1x2 0x12}
      - {series: 'refract_store_up{store="mongo",instance="b"}', values: 1x8 0x6}
    alert_rule_test:
      - {alertname: StoreDown, eval_time: 8m}
      - alertname: StoreDown
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: page, store: mongo}
            exp_annotations: {summary: "No worker reaches mongo."}

  - interval: 1m
    input_series:
      - {series: 'refract_breaker_open{store="redis",instance="a"}', values: 0x5 1x10}
    alert_rule_test:
      - {alertname: StoreSkipped, eval_time: 6m}
      - alertname: StoreSkipped
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: ticket, store: redis, instance: a}
            exp_annotations: {summary: "a skips redis, which does not answer it."}

  - interval: 1m
    input_series:
      - {series: 'refract_fallbacks_total{store="mongo",outcome="admitted"}', values: 0+100x15}
      - {series: 'refract_fallbacks_total{store="mongo",outcome="refused"}', values: 0x8 5+5x6}
    alert_rule_test:
      - {alertname: FallbacksRefused, eval_time: 8m}
      - alertname: FallbacksRefused
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: page, store: mongo}
            exp_annotations: {summary: "PostgreSQL cannot take over all reads from mongo."}

  - interval: 1m
    input_series:
      - {series: 'refract_reconciliations_checked_total{status="INCOMPLETE"}', values: 0+1x130}
    alert_rule_test:
      - {alertname: WindowsIncomplete, eval_time: 100m}
      - alertname: WindowsIncomplete
        eval_time: 125m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: "Windows keep closing without all of their upstream trades."}

  - interval: 1m
    input_series:
      - {series: 'refract_discrepancies_raised_total{kind="AMOUNT_MISMATCH"}', values: 0x10 1x5}
    alert_rule_test:
      - {alertname: DiscrepanciesRaised, eval_time: 10m}
      - alertname: DiscrepanciesRaised
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: ticket, kind: AMOUNT_MISMATCH}
            exp_annotations: {summary: "Bills and upstream trades disagree: AMOUNT_MISMATCH."}

  - interval: 1m
    input_series:
      - {series: 'refract_held_oldest_seconds{consumer="ingest_bills"}', values: 0+60x15}
      - {series: 'refract_kafka_losses_total{topic="posts"}', values: 0x10 1x5}
      - {series: refract_windows_overdue_seconds, values: 0+60x40}
    alert_rule_test:
      - {alertname: MessagesHeld, eval_time: 10m}
      - alertname: MessagesHeld
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: ticket, consumer: ingest_bills}
            exp_annotations: {summary: "ingest_bills has held messages back for ten minutes."}
      - {alertname: KafkaLostMessages, eval_time: 10m}
      - alertname: KafkaLostMessages
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: ticket, topic: posts}
            exp_annotations: {summary: "Kafka lost messages of posts."}
      - {alertname: WindowsOverdue, eval_time: 34m}
      - alertname: WindowsOverdue
        eval_time: 37m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations: {summary: "Reconciliation windows are not closing."}

  - interval: 1m
    input_series:
      - {series: 'refract_requests_refused_total{lane="reads"}', values: 0x3 5000x7 11000+6000x15}
      - {series: 'refract_errors_total{code="UNAVAILABLE"}', values: 0x3 5000x7 11000+6000x15}
      - {series: 'refract_request_seconds_count{operation="query"}', values: 0+9000x27}
    alert_rule_test:
      - {alertname: Overloaded, eval_time: 10m}
      - {alertname: RequestsFailing, eval_time: 25m}
      - alertname: Overloaded
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: page, lane: reads}
            exp_annotations: {summary: "Servers keep refusing reads as overloaded."}

  - interval: 1m
    input_series:
      - {series: 'refract_consumer_delay_seconds{consumer="bills_g1"}', values: 0x3 200 0x5 30+30x15}
      - {series: 'refract_consumer_delay_seconds{consumer="notify"}', values: 500x26}
    alert_rule_test:
      - {alertname: BillsBacklog, eval_time: 10m}
      - alertname: BillsBacklog
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: ticket, consumer: bills_g1}
            exp_annotations: {summary: "Bills wait for bills_g1 for over a minute."}
