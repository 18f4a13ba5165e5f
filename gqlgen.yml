schema: [schema.graphqls]
exec: {filename: graph/exec_gen.go, package: graph}
model: {filename: graph/models_gen.go, package: graph}

skip_mod_tidy: true
skip_validation: true
omit_complexity: true
omit_getters: true
omit_root_models: true
omit_slice_element_pointers: true

# A schema type binds to the Go type of the same name, so what a reader returns is served as it is.
autobind:
  - github.com/refract/refract/graph/internal/connections
  - github.com/refract/refract/readers/gate
  - github.com/refract/refract/readers/feed
  - github.com/refract/refract/readers/inbox
  - github.com/refract/refract/readers/search
  - github.com/refract/refract/readers/favorites
  - github.com/refract/refract/readers/lists
  - github.com/refract/refract/readers/moderation
  - github.com/refract/refract/readers/archive
  - github.com/refract/refract/readers/media
  - github.com/refract/refract/readers/bills

models:
  ID: {model: github.com/99designs/gqlgen/graphql.ID}
  Int: {model: [github.com/99designs/gqlgen/graphql.Int, github.com/99designs/gqlgen/graphql.Int64]}
  String: {model: [github.com/refract/refract/graph.String, github.com/refract/refract/internal/billing.Currency]}
  DateTime: {model: github.com/refract/refract/graph.DateTime}
  Date: {model: github.com/refract/refract/graph.Date}
  Decimal: {model: github.com/refract/refract/graph.Decimal}
  JSON: {model: github.com/refract/refract/graph.Attributes}
  Node: {model: github.com/refract/refract/internal/ident.Node}
  ErrorCode: {model: github.com/refract/refract/internal/fault.Code}

  PageInfo: {model: github.com/refract/refract/internal/page.Info}
  CandidateSource: {model: github.com/refract/refract/internal/page.Source}
  FilterReason: {model: github.com/refract/refract/internal/page.Reason}
  ScanInfo: {model: github.com/refract/refract/internal/page.Scan}

  User: {fields: &node {id: {fieldName: GlobalID}}}
  FollowState: {model: github.com/refract/refract/internal/social.FollowState}
  Community: {fields: *node}
  CommunityRole: {model: github.com/refract/refract/internal/social.Role}
  UpdateProfileInput: {fields: {bio: {omittable: true}, avatarUrl: {omittable: true}, attributes: {omittable: true}}}

  Post: {fields: *node}
  CreatePostInput: {model: github.com/refract/refract/graph.CreatePostInput}
  CreateReplyInput: {model: github.com/refract/refract/graph.CreateReplyInput}
  UpdatePostInput: {model: github.com/refract/refract/graph.UpdatePostInput}
  UnavailablePost: {fields: *node}
  PostStatus: {model: github.com/refract/refract/internal/social.PostStatus}
  Visibility: {model: github.com/refract/refract/internal/social.Visibility}
  Media: {model: github.com/refract/refract/internal/social.Media}
  MediaInput: {model: github.com/refract/refract/internal/social.Media, fields: {url: {resolver: true}}}
  MediaKind: {model: github.com/refract/refract/internal/social.MediaKind}
  UploadStatus: {model: github.com/refract/refract/internal/social.UploadStatus}
  Link: {model: github.com/refract/refract/internal/social.Link}
  HashtagRange: {model: github.com/refract/refract/internal/social.HashtagRange}
  Mention: {model: github.com/refract/refract/internal/social.Mention}
  TextRange: {model: github.com/refract/refract/internal/social.Range}
  FeedKind: {model: github.com/refract/refract/readers/feed.Kind}
  SearchOrder: {model: github.com/refract/refract/projections/search.Order}

  Notification: {fields: {<<: *node, target: {resolver: true}}}
  NotificationKind: {model: github.com/refract/refract/internal/social.NotificationKind}
  NotificationPreference: {model: github.com/refract/refract/internal/social.NotificationPreference}
  InboxDeltaKind: {model: github.com/refract/refract/internal/social.InboxChangeKind}
  Favorite: {fields: *node}
  FavoriteFolder: {fields: *node}
  FavoriteOrder: {model: github.com/refract/refract/projections/favorites.Order}

  Report: {fields: *node}
  ModerationAction: {fields: *node}
  ExportJob: {fields: *node}
  ReplyPolicy: {model: github.com/refract/refract/internal/social.ReplyPolicy}
  ReportReason: {model: github.com/refract/refract/internal/social.ReportReason}
  ReportStatus: {model: github.com/refract/refract/internal/social.ReportStatus}
  ReportOutcome: {model: github.com/refract/refract/internal/social.Outcome}
  ModerationActionKind: {model: github.com/refract/refract/internal/social.ActionKind}
  ModerationAuthority: {model: github.com/refract/refract/internal/social.Authority}
  TermAction: {model: github.com/refract/refract/internal/social.TermAction}
  JobStatus: {model: github.com/refract/refract/internal/social.JobStatus}

  Merchant: {fields: *node}
  MerchantRole: {model: github.com/refract/refract/internal/billing.Role}
  Money: {model: github.com/refract/refract/internal/billing.Money}
  BillRevision:
    fields: &amounts
      orderId: {fieldName: Order}
      payoutId: {fieldName: PayoutName}
      gross: {fieldName: GrossMoney}
      provider: {fieldName: ProviderName}
      discount: {fieldName: DiscountMoney}
      fee: {fieldName: FeeMoney}
      net: {fieldName: NetMoney}
      counterpartyName: {fieldName: Counterparty}
  Bill: {fields: {<<: [*node, *amounts], paymentId: {fieldName: PaymentName}, payout: {resolver: true}}}
  BillKind: {model: github.com/refract/refract/internal/billing.Kind}
  BillStatus: {model: github.com/refract/refract/internal/billing.Status}
  BillInput: {model: github.com/refract/refract/internal/billing.Input}
  BillFilter: {model: github.com/refract/refract/internal/billing.FilterInput}
  BillOrder: {model: github.com/refract/refract/internal/billing.Order}
  ExportFormat: {model: github.com/refract/refract/internal/billing/statement.ExportFormat}
  SummaryInterval: {model: github.com/refract/refract/internal/billing.Interval}
  RecordBillResult: {model: github.com/refract/refract/writers/bills.Result}
  RecordBillOutcome: {model: github.com/refract/refract/writers/bills.Outcome}

  Reconciliation: {fields: {<<: *node, windowStart: {fieldName: Start}, windowEnd: {fieldName: End}}}
  ReconciliationStatus: {model: github.com/refract/refract/internal/billing.WindowStatus}
  ReconciliationTotal: {model: github.com/refract/refract/internal/billing.WindowTotal}
  Discrepancy: {fields: *node}
  DiscrepancyKind: {model: github.com/refract/refract/internal/billing.DiscrepancyKind}
  DiscrepancyStatus: {model: github.com/refract/refract/internal/billing.DiscrepancyStatus}
  DiscrepancyFilter: {model: github.com/refract/refract/internal/billing.DiscrepancyFilterInput}

  Payout: {fields: &provider {provider: {fieldName: ProviderName}}}
  PeriodTotal: {model: github.com/refract/refract/internal/billing.PeriodTotal, fields: *provider}
  MissingStatements: {model: github.com/refract/refract/internal/billing.MissingStatements, fields: *provider}
  ImportSide: {model: github.com/refract/refract/internal/billing/importing.Side}
  ImportProgress: {model: github.com/refract/refract/internal/billing/importing.Progress}
  StatementImport:
    fields:
      <<: *node
      progress: {fieldName: Stage}
      rowsRead: {fieldName: Rows}
      rowsWritten: {fieldName: Written}
      rowsUnchanged: {fieldName: Unchanged}
      rowsRejected: {fieldName: Rejected}
      rowsDuplicated: {fieldName: Duplicates}
      problems: {fieldName: ShownProblems}
      notes: {fieldName: ShownNotes}
      totals: {fieldName: Figures}
