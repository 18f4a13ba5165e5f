package sweeps

import (
	"context"

	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/writers/notify"
)

// OverInboxes finishes a block, a mute or "mark all read", and marks the notifications that have lapsed.
func OverInboxes(inboxes notify.Inboxes) Batch {
	return func(ctx context.Context, s Sweep) (*page.Position, error) {
		switch s.Scope {
		case notify.SweepWithdrawal:
			return repeatIf(inboxes.WithdrawBatch(ctx, s.SubjectID, s.ActorID, s.Revision))
		case notify.SweepRead:
			return repeatIf(inboxes.MarkReadBatch(ctx, s.SubjectID, s.Revision))
		case notify.SweepMuted:
			return inboxes.WithdrawMutedBatch(ctx, s.SubjectID, s.after())
		case notify.SweepRecipient:
			return inboxes.LapseReceivedBy(ctx, s.SubjectID, s.after())
		case "ACTOR":
			return inboxes.LapseSentBy(ctx, s.SubjectID, s.after())
		default:
			return OverPosts(inboxes.DB, inboxes.LapseAbout)(ctx, s)
		}
	}
}

// repeatIf is for a sweep that needs no position, since each batch removes what it has found.
func repeatIf(more bool, err error) (*page.Position, error) {
	if !more {
		return nil, err
	}
	return &page.Position{}, err
}
