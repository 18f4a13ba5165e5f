package app

import (
	"context"
	"time"

	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/store/restore"
	"github.com/refract/refract/jobs"
	"github.com/refract/refract/jobs/archive"
	"github.com/refract/refract/jobs/erasure"
	"github.com/refract/refract/jobs/media"
	"github.com/refract/refract/jobs/push"
	"github.com/refract/refract/jobs/reshard"
	"github.com/refract/refract/jobs/sweeps"
	"github.com/refract/refract/projections"
	"github.com/refract/refract/projections/search"
	"github.com/refract/refract/relay"
)

const (
	pruneEvery = 10 * time.Minute
	// ingestPatience is how long due windows wait for the ingest topics before that is logged.
	ingestPatience = 30 * time.Second
)

// jobs lists all background jobs.
func (s *Stores) jobs() []jobs.Job {
	write, engine, postIndex := s.Writers(), s.Engine(), search.NewPosts(s.Stores).Projection()
	eraser := erasure.Eraser{DB: s.Main, Inboxes: write.Inboxes}
	archives := archive.Builder{DB: s.Main, Files: s.Files}
	reindex := func(ctx context.Context, posts []social.PostID) error {
		return projections.Refresh(ctx, engine, postIndex, posts)
	}
	closeWindows := func(ctx context.Context) (bool, error) {
		return write.Reconciler.CloseDue(ctx, func(ctx context.Context) error { return s.AwaitIngest(ctx, ingestPatience) })
	}
	redeliveries := []jobs.Step{s.Kafka.Redelivery(s.Notifier(), s.Main, s.Main, s.Databases)}
	for _, database := range s.Shards.Databases {
		redeliveries = append(redeliveries, s.Kafka.Redelivery(s.Reconciler(), s.Main, database, []*pg.DB{database}))
	}
	var prunings []jobs.Step
	for _, database := range s.Databases {
		prunings = append(prunings, func(ctx context.Context) (bool, error) { return relay.Prune(ctx, database, s.OutboxRetention()) })
	}

	all := []jobs.Job{
		jobs.Queued("erase_account", eraser.EraseAccount),
		jobs.Queued("export_account", archives.Step),
		jobs.Queued("import_statements", write.Importer.Step),
		jobs.Queued("process_media", media.Processor{DB: s.Main, Files: s.Files}.Step),
		jobs.Queued("push", s.pusher().Step).AtOnce(push.AtOnce),
		jobs.Queued("remove_upload", write.Uploads.Remove),
		jobs.Heavy("audit_rollups", 24*time.Hour, write.Bills.RepairRollups),
		jobs.Queued("sweep_inboxes", sweeps.Step(s.Main, sweeps.OverInboxes(write.Inboxes))),
		jobs.Queued("sweep_search", sweeps.Step(s.Main, sweeps.OverPosts(s.Main, reindex))),
		jobs.Recurring("close_windows", 2*time.Second, closeWindows),
		jobs.Recurring("retry_held_messages", relay.RetryHeldEvery, s.held().Retrier()),
		jobs.Recurring("redeliver_after_restore", restore.LookEvery, jobs.All(redeliveries...)),
		jobs.Recurring("check_kafka_logs", 5*time.Second, s.Kafka.LogWatch(s.Main, s.Databases, s.currentConsumers)),
		jobs.Recurring("repair_projections", 5*time.Second, engine.RepairSome),
		jobs.Recurring("lift_actions", 5*time.Second, write.Moderation.LiftDue),
		jobs.Recurring("expire_rows", pruneEvery, jobs.All(eraser.Expire, s.Webhooks().Prune)),
		jobs.Recurring("prune_fact_changes", pruneEvery, func(ctx context.Context) (bool, error) { return facts.Prune(ctx, s.Main) }),
		jobs.Recurring("prune_outboxes", min(pruneEvery, s.OutboxRetention()/10), jobs.All(prunings...)),
	}
	for _, name := range engine.Names() {
		all = append(all, jobs.Heavy("audit_"+name, time.Hour, engine.Auditor(name)))
	}
	for _, endpoint := range s.settings.Webhooks {
		all = append(all, jobs.Recurring("webhook_"+endpoint.Name, 500*time.Millisecond, s.Webhooks().Deliverer(endpoint)))
	}
	if s.Files != nil {
		all = append(all, jobs.Heavy("remove_stray_files", time.Hour, jobs.All(archives.RemoveStrays, write.Uploads.RemoveStrays)))
	}
	if floor := s.settings.PromoteAt; floor > 0 {
		mover := reshard.Mover{Main: s.Main, Shards: s.Shards, Report: progress.Silent}
		all = append(all, jobs.Heavy("promote_merchants", time.Hour, func(ctx context.Context) (bool, error) { return mover.PromoteNext(ctx, floor) }))
	}
	return all
}

// OutboxRetention is how long sent events are kept.
func (s *Stores) OutboxRetention() time.Duration { return s.settings.OutboxRetention }
