package notify

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/writers/notify/db"
)

// A notification lapses when all its causes are gone or dealt with, or its post is closed to the recipient. Readers count it as
// read at once. This file stores that, for subscribers and for the badge of a very full inbox.

// rechecks says where some events may have made notifications lapse.
type rechecks struct {
	posts       []social.PostID
	communities []social.CommunityID
	// causes name no target.
	causes []cause
	// recipients may have lost access to any post.
	recipients []social.UserID
}

func (w Inboxes) findLapses(ctx context.Context, s rechecks) error {
	if err := cmp.Or(w.LapseAbout(ctx, s.posts), w.lapseAmongTargets(ctx, s.communities, db.New(w.DB).UnreadAboutCommunities)); err != nil {
		return err
	}
	if err := w.lapseCausedBy(ctx, s.causes); err != nil || len(s.recipients) == 0 {
		return err
	}
	recipients, err := db.New(w.DB).WithUnread(ctx, s.recipients)
	for _, recipient := range recipients {
		if err := db.New(w.DB).AddSweep(ctx, db.AddSweepParams{Scope: SweepRecipient, SubjectID: recipient}); err != nil {
			return err
		}
	}
	return err
}

// LapseAbout marks the lapsed ones among the notifications about some posts.
func (w Inboxes) LapseAbout(ctx context.Context, posts []social.PostID) error {
	return w.lapseAmongTargets(ctx, posts, db.New(w.DB).UnreadAbout)
}

func (w Inboxes) lapseAmongTargets(ctx context.Context, targets []int64, unreadAbout func(context.Context, []int64) ([]social.NotificationID, error)) error {
	if len(targets) == 0 {
		return nil
	}
	ids, err := unreadAbout(ctx, targets)
	if err != nil {
		return err
	}
	return w.markLapsed(ctx, ids)
}

func (w Inboxes) lapseCausedBy(ctx context.Context, causes []cause) error {
	if len(causes) == 0 {
		return nil
	}
	ids, err := db.New(w.DB).UnreadCausedBy(ctx,
		xslices.Map(causes, func(c cause) int64 { return c.Recipient }), xslices.Map(causes, func(c cause) int64 { return c.Actor }),
		xslices.Map(causes, func(c cause) string { return string(c.Kind) }))
	if err != nil {
		return err
	}
	return w.markLapsed(ctx, ids)
}

// markLapsed marks those of some notifications that have lapsed. It locks only the inboxes that hold one.
func (w Inboxes) markLapsed(ctx context.Context, ids []social.NotificationID) error {
	for some := range slices.Chunk(ids, maxListed) {
		lapsed, err := lapsedAmong(ctx, w.DB.Conn, some)
		if err != nil {
			return err
		}
		if len(lapsed) == 0 {
			continue
		}
		byRecipient := lo.GroupBy(lapsed, func(row db.UnreadAmongRow) social.UserID { return row.RecipientID })
		if err := w.changeEach(ctx, slices.Collect(maps.Keys(byRecipient)), func(in *inbox) error {
			// Checked again under the lock, since a group may have gained an actor.
			still, err := lapsedAmong(ctx, in.conn, xslices.Map(byRecipient[in.owner], lapsedID))
			if err != nil {
				return err
			}
			return in.markRead(ctx, xslices.Map(still, lapsedID))
		}); err != nil {
			return err
		}
	}
	return nil
}

func lapsedAmong(ctx context.Context, conn pg.Conn, ids []social.NotificationID) ([]db.UnreadAmongRow, error) {
	unread, err := db.New(conn).UnreadAmong(ctx, ids)
	if err != nil {
		return nil, err
	}
	return facts.Load(ctx, conn, func(v *facts.View) []db.UnreadAmongRow {
		return lo.Filter(unread, func(n db.UnreadAmongRow, _ int) bool {
			return !n.HasLiveCause || v.IsClosedTo(n.RecipientID, n.Kind, n.TargetID)
		})
	})
}

func lapsedID(row db.UnreadAmongRow) social.NotificationID { return row.ID }
