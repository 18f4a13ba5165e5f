version: "2"

overrides:
  go:
    rename:
      ancestor_ids: AncestorIDs
      avatar_url: AvatarURL
      latest_actor_ids: LatestActorIDs
      notification_ids: NotificationIDs
      topic_ids: TopicIDs
    overrides:
      - {db_type: timestamptz, go_type: time.Time}
      - {db_type: pg_catalog.timestamptz, go_type: time.Time}
      - {db_type: timestamptz, nullable: true, go_type: {import: time, type: Time, pointer: true}}
      - {db_type: pg_catalog.timestamptz, nullable: true, go_type: {import: time, type: Time, pointer: true}}
      - {db_type: integer, go_type: {type: int}}
      - {db_type: pg_catalog.int4, go_type: {type: int}}
      - {db_type: uuid, go_type: github.com/google/uuid.UUID}
      - {db_type: user_status, go_type: github.com/refract/refract/internal/social.UserStatus}
      - {db_type: post_status, go_type: github.com/refract/refract/internal/social.PostStatus}
      - {db_type: visibility, go_type: github.com/refract/refract/internal/social.Visibility}
      - {db_type: notification_kind, go_type: github.com/refract/refract/internal/social.NotificationKind}
      - {db_type: inbox_change_kind, go_type: github.com/refract/refract/internal/social.InboxChangeKind}
      - {db_type: community_role, go_type: github.com/refract/refract/internal/social.Role}
      - {db_type: merchant_role, go_type: github.com/refract/refract/internal/billing.Role}
      - {column: posts.media, go_type: github.com/refract/refract/internal/social.MediaList}
      - {column: post_versions.media, go_type: github.com/refract/refract/internal/social.MediaList}
      - {column: posts.reply_policy, go_type: github.com/refract/refract/internal/social.ReplyPolicy}
      - {column: posts.taken_down_by, go_type: github.com/refract/refract/internal/social.Authority}
      - {column: moderation_actions.kind, go_type: github.com/refract/refract/internal/social.ActionKind}
      - {column: moderation_actions.authority, go_type: github.com/refract/refract/internal/social.Authority}
      - {column: sanctions.kind, go_type: github.com/refract/refract/internal/social.ActionKind}
      - {column: report_filings.reason, go_type: github.com/refract/refract/internal/social.ReportReason}
      - {column: screened_terms.action, go_type: github.com/refract/refract/internal/social.TermAction}
      - {column: account_exports.status, go_type: github.com/refract/refract/internal/social.JobStatus}
      - {column: statement_imports.status, go_type: github.com/refract/refract/internal/social.JobStatus}
      - {column: uploads.width, go_type: {type: int, pointer: true}}
      - {column: uploads.height, go_type: {type: int, pointer: true}}
      - {column: uploads.kind, go_type: github.com/refract/refract/internal/social.MediaKind}
      - {column: uploads.status, go_type: github.com/refract/refract/internal/social.UploadStatus}
      - {column: reports.outcome, go_type: {import: github.com/refract/refract/internal/social, type: Outcome, pointer: true}}
      - {column: posts.mentions, go_type: github.com/refract/refract/internal/social.MentionList}

# Each package's queries sit beside it, and compile into its db folder.
sql:
  - &package
    engine: postgresql
    schema: [migrations/outbox, migrations/main, migrations/bills]
    queries: relay
    gen:
      go: &go
        out: relay/db
        package: db
        sql_package: pgx/v5
        emit_pointers_for_null_types: true
        omit_unused_structs: true
        query_parameter_limit: 3
  - {<<: *package, queries: writers/txn, gen: {go: {<<: *go, out: writers/txn/db}}}
  - {<<: *package, queries: writers, gen: {go: {<<: *go, out: writers/db}}}
  - {<<: *package, queries: writers/notify, gen: {go: {<<: *go, out: writers/notify/db}}}
  - {<<: *package, queries: internal/social/handles, gen: {go: {<<: *go, out: internal/social/handles/db}}}
  - {<<: *package, queries: internal/facts, gen: {go: {<<: *go, out: internal/facts/db}}}
  - {<<: *package, queries: readers/gate, gen: {go: {<<: *go, out: readers/gate/db}}}
  - {<<: *package, queries: readers/feed, gen: {go: {<<: *go, out: readers/feed/db}}}
  - {<<: *package, queries: readers/inbox, gen: {go: {<<: *go, out: readers/inbox/db}}}
  - {<<: *package, queries: readers/favorites, gen: {go: {<<: *go, out: readers/favorites/db}}}
  - {<<: *package, queries: readers/lists, gen: {go: {<<: *go, out: readers/lists/db}}}
  - {<<: *package, queries: projections/cards, gen: {go: {<<: *go, out: projections/cards/db}}}
  - {<<: *package, queries: projections/favorites, gen: {go: {<<: *go, out: projections/favorites/db}}}
  - {<<: *package, queries: projections/inbox, gen: {go: {<<: *go, out: projections/inbox/db}}}
  - {<<: *package, queries: internal/billing/shard, gen: {go: {<<: *go, out: internal/billing/shard/db}}}
  - {<<: *package, queries: writers/bills, gen: {go: {<<: *go, out: writers/bills/db}}}
  - {<<: *package, queries: readers/bills, gen: {go: {<<: *go, out: readers/bills/db}}}
  - {<<: *package, queries: readers/moderation, gen: {go: {<<: *go, out: readers/moderation/db}}}
  - {<<: *package, queries: readers/archive, gen: {go: {<<: *go, out: readers/archive/db}}}
  - {<<: *package, queries: jobs/archive, gen: {go: {<<: *go, out: jobs/archive/db}}}
  - {<<: *package, queries: jobs/erasure, gen: {go: {<<: *go, out: jobs/erasure/db}}}
  - {<<: *package, queries: jobs/reconcile, gen: {go: {<<: *go, out: jobs/reconcile/db}}}
  - {<<: *package, queries: jobs/reshard, gen: {go: {<<: *go, out: jobs/reshard/db}}}
  - {<<: *package, queries: projections, gen: {go: {<<: *go, out: projections/db}}}
  - {<<: *package, queries: jobs/imports, gen: {go: {<<: *go, out: jobs/imports/db}}}
  - {<<: *package, queries: app/explain, gen: {go: {<<: *go, out: app/explain/db}}}
  - {<<: *package, queries: internal/store/restore, gen: {go: {<<: *go, out: internal/store/restore/db}}}
  - {<<: *package, queries: jobs/sweeps, gen: {go: {<<: *go, out: jobs/sweeps/db}}}
  - {<<: *package, queries: projections/search, gen: {go: {<<: *go, out: projections/search/db}}}
  - {<<: *package, queries: internal/processes, gen: {go: {<<: *go, out: internal/processes/db}}}
  - {<<: *package, queries: jobs/sites, gen: {go: {<<: *go, out: jobs/sites/db}}}
  - {<<: *package, queries: jobs/media, gen: {go: {<<: *go, out: jobs/media/db}}}
  - {<<: *package, queries: jobs/push, gen: {go: {<<: *go, out: jobs/push/db}}}
  - {<<: *package, queries: jobs/webhooks, gen: {go: {<<: *go, out: jobs/webhooks/db}}}
  - {<<: *package, queries: readers/media, gen: {go: {<<: *go, out: readers/media/db}}}
